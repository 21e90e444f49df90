// IEEE half precision as a storage type, with the host's conversions.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace faf::ops {

struct Half {
  uint16_t bits;
};

inline float to_float(Half value) {
  const uint32_t sign = (value.bits & 0x8000U) << 16U;
  const uint32_t rest = (value.bits & 0x7fffU) << 13U;
  // The product moves the exponent from half's bias to float's, and normalises subnormals.
  const uint32_t finite = std::bit_cast<uint32_t>(std::bit_cast<float>(rest) * 0x1p112F);
  return std::bit_cast<float>(sign | (rest >= 0x0f800000U ? rest | 0x7f800000U : finite));
}

// Rounds to the nearest half, ties to even.
inline Half to_half(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t sign = (bits >> 16U) & 0x8000U;
  const uint32_t rest = bits & 0x7fffffffU;
  uint32_t magnitude = 0x7e00U;  // NaN
  if (rest < 0x38800000U) {
    // Floats next to 0.5 are spaced like subnormal halves, so the sum does the rounding.
    magnitude = std::bit_cast<uint32_t>(std::bit_cast<float>(rest) + 0.5F) - 0x3f000000U;
  } else if (rest <= 0x7f800000U) {
    magnitude = std::min((rest - 0x38000000U + 0xfffU + ((rest >> 13U) & 1U)) >> 13U, 0x7c00U);
  }
  return {static_cast<uint16_t>(sign | magnitude)};
}

}  // namespace faf::ops
