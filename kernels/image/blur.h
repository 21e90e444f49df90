// Gaussian blur of a crop, for first-frame augmentation.
//
// Maths:  a separable kernel of radius ceil(2 sigma) and sum 1, with the border repeated.
//         A sigma of 0 copies along that axis.
// Shapes: in and out [S, S, 4].
#pragma once

#include "kernels/image/crop.h"

namespace faf::ops {

struct Blur {
  Batch batch;
  Map in, out;
  PerTarget<const Vec2> sigma;
};

inline constexpr int kMaxBlurRadius = 8;

FAF_HD inline int blur_radius(float sigma) {
  return static_cast<int>(clamp(ceilf(2 * sigma), 0, kMaxBlurRadius));
}

FAF_HD inline float blur_weight(float sigma, int distance) {
  const auto bell = [sigma](int d) {
    return d == 0 ? 1 : expf(-static_cast<float>(d * d) / (2 * sigma * sigma));
  };
  float total = 0;
  for (int d = -blur_radius(sigma); d <= blur_radius(sigma); ++d) total += bell(d);
  return bell(distance) / total;
}

inline void check(const Blur& op) {
  require_multiple("blur", "the width", op.in.width);
  for (const Map& map : {op.in, op.out})
    require_shape("blur", "a crop", map, op.in.height, op.in.width, kImageChannels);
}

void run(const Blur& op, cpu::Context& context);
void launch(const Blur& op, cuda::Context& context);

}  // namespace faf::ops
