// Vectors run across the codewords; threads take depths. The mean is separable.
#include "kernels/histogram/histograms.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/histogram/histograms_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

void normalise(const float* codes, int channels, float* shares) {
  Floats sum = splat(0);
  for (int c = 0; c < channels; c += kLanes) sum = hn::Add(sum, hn::Abs(load(codes + c)));
  const Floats factor = splat(1 / (sum_lanes(sum) + kHistogramEpsilon));
  for (int c = 0; c < channels; c += kLanes)
    store(hn::Mul(hn::Abs(load(codes + c)), factor), shares + c);
}

HWY_INLINE Floats sum_of(const float* first, int count, int step) {
  Floats sum = load(first);
  for (int i = 1; i < count; ++i) sum = hn::Add(sum, load(first + i * step));
  return sum;
}

void pool_depth(const Histograms& op, int target, int depth, cpu::Scratch scratch) {
  const auto [codes, window] = op.depths[depth];
  const SampleShape shape = op.shape();
  const int channels = codes.channels;
  const int row_length = shape.side * channels;
  auto* const shares = scratch.take<float>(codes.width * channels);
  auto* const across = scratch.take<float>(codes.height * row_length);
  for (int y = 0; y < codes.height; ++y) {
    const float* const row = codes.of<float>(target) + y * codes.width * channels;
    for (int x = 0; x < codes.width && !op.plain; ++x)
      normalise(row + x * channels, channels, shares + x * channels);
    for (int i = 0; i < row_length; i += kLanes)
      store(sum_of((op.plain ? row : shares) + i, window, channels), across + y * row_length + i);
  }
  const Floats share = splat(1.0F / static_cast<float>(window * window));
  Half* const roots = op.roots[target] + depth * op.depths[0].codes.channels;
  for (int cell = 0; cell < shape.cells(); ++cell) {
    for (int c = 0; c < channels; c += kLanes) {
      const Floats mean = hn::Mul(sum_of(across + cell * channels + c, window, row_length), share);
      store(op.plain ? mean : hn::Sqrt(mean), roots + cell * shape.channels + c);
    }
  }
}

}  // namespace

void run_histograms(const Histograms& op, cpu::Context& context) {
  context.for_each(op.batch, op.depth_count(), [&](int target, int depth, cpu::Scratch scratch) {
    pool_depth(op, target, depth, scratch);
  });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_histograms);
void run(const Histograms& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_histograms)(op, context);
}

}  // namespace faf::ops
#endif
