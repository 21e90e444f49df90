// Row by row: down the columns into a padded line, then along the line.
#include "kernels/image/blur.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/blur_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

constexpr int kBandRows = 32;

// One axis of the kernel, and the rows of floats that it weighs.
struct Taps {
  explicit Taps(float sigma) : radius(blur_radius(sigma)) {
    for (int d = -radius; d <= radius; ++d) weights[d + radius] = blur_weight(sigma, d);
  }

  int radius;
  float weights[2 * kMaxBlurRadius + 1] = {};
  const float* sources[2 * kMaxBlurRadius + 1] = {};
};

void apply(const Taps& taps, int count, float* out) {
  for (int i = 0; i < count; i += kLanes) {
    Floats sum = splat(0);
    for (int t = 0; t <= 2 * taps.radius; ++t) {
      sum = hn::MulAdd(splat(taps.weights[t]), load(taps.sources[t] + i), sum);
    }
    store(sum, out + i);
  }
}

void blur_band(const Blur& op, int target, int band, cpu::Scratch scratch) {
  constexpr int kHalo = kMaxBlurRadius * kImageChannels;
  const int row_floats = op.in.width * kImageChannels;
  float* const line = scratch.take<float>(row_floats + 2 * kHalo) + kHalo;
  Taps down(op.sigma[target]->y);
  Taps across(op.sigma[target]->x);
  for (int t = 0; t <= 2 * across.radius; ++t) {
    across.sources[t] = line + (t - across.radius) * kImageChannels;
  }
  for (int y = band * kBandRows; y < std::min((band + 1) * kBandRows, op.in.height); ++y) {
    for (int t = 0; t <= 2 * down.radius; ++t) {
      const int row = std::clamp(y + t - down.radius, 0, op.in.height - 1);
      down.sources[t] = op.in.of<float>(target) + row * row_floats;
    }
    apply(down, row_floats, line);
    for (int i = 0; i < kHalo; ++i) {
      line[i - kHalo] = line[i % kImageChannels];
      line[row_floats + i] = line[row_floats - kImageChannels + i % kImageChannels];
    }
    apply(across, row_floats, op.out.of<float>(target) + y * row_floats);
  }
}

}  // namespace

void run_blur(const Blur& op, cpu::Context& context) {
  context.for_each(
      op.batch, ceil_div(op.in.height, kBandRows),
      [&](int target, int band, cpu::Scratch scratch) { blur_band(op, target, band, scratch); });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_blur);
void run(const Blur& op, cpu::Context& context) { HWY_DYNAMIC_DISPATCH(run_blur)(op, context); }

}  // namespace faf::ops
#endif
