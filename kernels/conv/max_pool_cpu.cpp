// Vectors run across the channels; threads take bands of rows.
#include "kernels/conv/max_pool.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/conv/max_pool_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

constexpr int kBandRows = 8;

void pool_row(const MaxPool& op, int target, int y) {
  const int channels = op.in.channels;
  const float* rows[3];
  for (int d = 0; d < 3; ++d) {
    // A clamped tap repeats one that is inside, which leaves the maximum as it is.
    const int row = std::clamp(2 * y + d - 1, 0, op.in.height - 1);
    rows[d] = op.in.of<float>(target) + row * op.in.width * channels;
  }
  float* out = op.out.of<float>(target) + y * op.out.width * channels;
  for (int x = 0; x < op.out.width; ++x) {
    const int left = std::max(2 * x - 1, 0) * channels;
    const int middle = 2 * x * channels;
    const int right = std::min(2 * x + 1, op.in.width - 1) * channels;
    for (int c = 0; c < channels; c += kLanes, out += kLanes) {
      Floats largest = splat(-INFINITY);
      FAF_UNROLL
      for (const float* row : rows) {
        const Floats sides = hn::Max(load(row + left + c), load(row + right + c));
        largest = hn::Max(largest, hn::Max(sides, load(row + middle + c)));
      }
      store(largest, out);
    }
  }
}

}  // namespace

void run_max_pool(const MaxPool& op, cpu::Context& context) {
  context.for_each(
      op.batch, ceil_div(op.out.height, kBandRows), [&](int target, int band, cpu::Scratch) {
        for (int y = band * kBandRows; y < std::min((band + 1) * kBandRows, op.out.height); ++y) {
          pool_row(op, target, y);
        }
      });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_max_pool);
void run(const MaxPool& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_max_pool)(op, context);
}

}  // namespace faf::ops
#endif
