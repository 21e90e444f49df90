// From the backbone's map to the classifier's samples, which are kept as halves.
#pragma once

#include <cmath>

#include "kernels/core/half.h"
#include "kernels/core/views.h"

namespace faf::ops {

// Maths:  out = factors[channel] * in / sqrt(mean(in^2) + 1e-10), with one mean for the whole map.
// Shapes: in and out [H, W, C]. The factors, which apply dropout, may be null.
struct NormaliseFeatures {
  Batch batch;
  Map in;
  PerTarget<Half> out;
  const float* factors = nullptr;
};

FAF_HD inline float normalising_gain(float sum_of_squares, int count) {
  return 1 / sqrtf(sum_of_squares / static_cast<float>(count) + 1e-10F);
}

inline constexpr int kProjectedChannels = 64;
inline constexpr int kMaxFeatureChannels = 256;

// Maths:  out = in projection
// Shapes: in [cells, channels], projection [channels, 64], out [cells, 64].
struct Project {
  Batch batch;
  PerTarget<const Half> in;
  PerTarget<const float> projection;
  PerTarget<Half> out;
  int cells, channels;
};

inline void check(const NormaliseFeatures& op) {
  require_multiple("normalise", "channels", op.in.channels);
}

inline void check(const Project& op) {
  require_multiple("project", "channels", op.channels);
  require_range("project", "channels", op.channels, 0, kMaxFeatureChannels);
}

void run(const NormaliseFeatures& op, cpu::Context& context);
void run(const Project& op, cpu::Context& context);
void launch(const NormaliseFeatures& op, cuda::Context& context);
void launch(const Project& op, cuda::Context& context);

}  // namespace faf::ops
