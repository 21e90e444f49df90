// Vectors run across the taps for the comparison, and across the codewords for the blend.
#include "kernels/histogram/template.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/histogram/template_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/gemm-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

void resemble(const Resemble& op, int target, cpu::Scratch scratch) {
  const SampleShape shape = op.shape;
  auto* const roots = scratch.take<float>(shape.side * shape.channels);
  auto* const taps = scratch.take<float>(shape.filter_elements());
  auto* const row = scratch.take<float>(shape.side * kFilterTaps);
  for (int tap = 0; tap < kFilterTaps; ++tap) {
    for (int c = 0; c < shape.channels; ++c)
      taps[c * kFilterTaps + tap] = op.weighted_template[target][tap * shape.channels + c];
  }
  for (int y = 0; y < shape.side; ++y) {
    convert(op.roots[target] + y * shape.side * shape.channels, roots, shape.side * shape.channels);
    gemm({roots, shape.channels, 1, taps, row, shape.side, kFilterTaps, shape.channels});
    for (int i = 0; i < shape.side * kFilterTaps; ++i)
      op.responses[target][op.place(i % kFilterTaps, y, i / kFilterTaps)] = row[i];
  }
}

// Signs are kept, for negative weights and plain features.
HWY_INLINE Floats signed_square(Floats x) { return hn::Mul(x, hn::Abs(x)); }

void blend(const BlendTemplate& op, int target) {
  const SampleShape shape = op.grid.shape;
  for (int tap = 0; tap < kFilterTaps; ++tap) {
    const TapCells cells(op.grid, *op.box[target], tap);
    for (int c = 0; c < shape.channels; c += kLanes) {
      float* const kept = op.weighted_template[target] + tap * shape.channels + c;
      Floats sum = op.rate < 1 ? hn::Mul(signed_square(load(kept)), splat(1 - op.rate)) : splat(0);
      for (int corner = 0; corner < 4; ++corner) {
        const Floats root =
            load(op.roots[target] + cells.cell(corner, shape.side) * shape.channels + c);
        sum = hn::MulAdd(signed_square(hn::Mul(root, load(op.weights + c))),
                         splat(op.rate * cells.share(corner)), sum);
      }
      store(hn::CopySign(hn::Sqrt(hn::Abs(sum)), sum), kept);
    }
  }
}

}  // namespace

void run_resemble(const Resemble& op, cpu::Context& context) {
  context.for_each(op.batch, 1,
                   [&](int target, int, cpu::Scratch scratch) { resemble(op, target, scratch); });
}

void run_blend(const BlendTemplate& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) { blend(op, target); });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_resemble);
void run(const Resemble& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_resemble)(op, context);
}

HWY_EXPORT(run_blend);
void run(const BlendTemplate& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_blend)(op, context);
}

}  // namespace faf::ops
#endif
