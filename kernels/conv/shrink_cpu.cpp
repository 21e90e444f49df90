// Threads take rows.
#include "kernels/conv/shrink.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/conv/shrink_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

void run_max_pool(const MaxPool& op, cpu::Context& context) {
  context.for_each(op.batch, op.out.height, [&](int target, int y, cpu::Scratch) HWY_ATTR {
    const int channels = op.in.channels;
    for (int x = 0; x < op.out.width; ++x) {
      const float* const in = op.in.of<float>(target) + 2 * (y * op.in.width + x) * channels;
      for (int c = 0; c < channels; c += kLanes) {
        Floats largest = load(in + c);
        FAF_UNROLL
        for (int i = 1; i < 9; ++i)
          largest = hn::Max(largest, load(in + (i / 3 * op.in.width + i % 3) * channels + c));
        store(largest, op.out.of<float>(target) + (y * op.out.width + x) * channels + c);
      }
    }
  });
}

void run_fold(const FoldPixels& op, cpu::Context& context) {
  constexpr int kPair = 8;
  context.for_each(op.batch, op.out.height, [&](int target, int y, cpu::Scratch) {
    for (int i = 0; i < 2 * op.out.width; ++i) {
      std::copy_n(op.in.of<float>(target) + ((2 * y + i % 2) * op.out.width + i / 2) * kPair, kPair,
                  op.out.of<float>(target) + (2 * y * op.out.width + i) * kPair);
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

HWY_EXPORT(run_fold);
void run(const FoldPixels& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_fold)(op, context);
}

}  // namespace faf::ops
#endif
