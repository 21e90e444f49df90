#include "kernels/score/correlate.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/score/correlate_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/score/correlate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

void run_correlate(const Correlate& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) {
    ScorePlane scores = correlate(op.shape, op.sample[target], op.filter[target]);
    for (int y = 0; y < op.shape.side; ++y)
      std::copy_n(&scores.at(y, 0), op.shape.side, op.scores[target] + y * op.shape.side);
  });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_correlate);
void run(const Correlate& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_correlate)(op, context);
}

}  // namespace faf::ops
#endif
