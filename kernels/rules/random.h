// SplitMix64 (Steele, Lea and Flood 2014): one word of state, the same on every device.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/core/host_device.h"

namespace faf::ops {

struct Random {
  static constexpr float kTurn = 6.2831853F;

  uint64_t state;

  FAF_HD uint64_t next() {
    state += 0x9e3779b97f4a7c15ULL;
    uint64_t z = state;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebULL;
    return z ^ (z >> 31U);
  }

  // In [0, 1).
  FAF_HD float uniform() { return static_cast<float>(next() >> 40U) * 0x1p-24F; }

  // In [-0.5, 0.5).
  FAF_HD float centred() { return uniform() - 0.5F; }

  float normal() {
    const float radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(kTurn * uniform());
  }

  // Beta(a, a): a Student t variate with 2a degrees of freedom, by the polar method, mapped to (0,
  // 1).
  float symmetric_beta(float a) {
    const double radius = std::sqrt(std::pow(1.0 - uniform(), -1.0 / a) - 1);
    return static_cast<float>(1 + std::sin(std::atan(radius * std::cos(kTurn * uniform())))) / 2;
  }
};

}  // namespace faf::ops
