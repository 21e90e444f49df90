// The interpolation is separable. Vectors run down the responses' columns; threads take targets.
#include "kernels/histogram/match.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/histogram/match_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

struct Table {
  const MatchTemplate& op;
  float logits[kMaxTrials * kMaxTrials] = {};

  void fill(const float* responses, const Trials& across, const Trials& down) {
    constexpr int kLength = Resemble::kColumnLength;
    float columns[kMaxTrials][kLength];
    for (int j = 0; j < across.count(); ++j) {
      const Spline splines[] = {{op.grid, across, j, 0},
                                {op.grid, across, j, 1},
                                {op.grid, across, j, 2},
                                {op.grid, across, j, 3}};
      for (int at = 0; at < kLength; at += kLanes) {
        Floats sum = splat(0);
        FAF_UNROLL
        for (int i = 0; i < kFilterTaps; ++i) {
          const float* const column =
              responses + (i / 4 * op.grid.shape.side + splines[i / 4].cells[i % 4]) * kLength;
          sum = hn::MulAdd(splat(splines[i / 4].shares[i % 4]), load(column + at), sum);
        }
        store(sum, columns[j] + at);
      }
    }
    for (int i = 0; i < down.count(); ++i) {
      float sums[kMaxTrials] = {};
      for (int tap = 0; tap < kFilterSide; ++tap) {
        const Spline spline(op.grid, down, i, tap);
        for (int j = 0; j < across.count(); ++j) {
          FAF_UNROLL
          for (int k = 0; k < 4; ++k)
            sums[j] += spline.shares[k] * columns[j][tap * kMaxSampleSide + spline.cells[k]];
        }
      }
      for (int j = 0; j < across.count(); ++j)
        logits[i * across.count() + j] = op.gain / kFilterTaps * sums[j] + op.bias;
    }
  }
};

}  // namespace

void run_match(const MatchTemplate& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) {
    Table table = {op};
    TemplateSearch<SoloTeam, Table>(op, target, table).run();
  });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_match);
void run(const MatchTemplate& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_match)(op, context);
}

}  // namespace faf::ops
#endif
