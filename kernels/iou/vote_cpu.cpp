// A vector holds a box's four edges; threads take targets.
#include "kernels/iou/vote.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/iou/vote_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

Box vote(const VoteBoxes& op, int target) {
  Ballot ballots[kMaxVoters];
  Scored anchor = nothing_scored();
  for (int i = 0; i < op.box_count; ++i) {
    ballots[i] = cast_ballot(op, target, i);
    anchor = better(anchor, {ballots[i].merit, i});
  }
  const hn::CappedTag<float, 4> tag;
  float weighted_edges[4] = {};
  float weights[4] = {};
  for (int i = 0; i < op.box_count; ++i) {
    if (!counts(op, ballots, i, anchor.index)) continue;
    for (size_t e = 0; e < 4; e += hn::Lanes(tag)) {
      const auto weight = hn::LoadU(tag, ballots[i].weights + e);
      hn::StoreU(hn::MulAdd(weight, hn::LoadU(tag, ballots[i].edges + e),
                            hn::LoadU(tag, weighted_edges + e)),
                 tag, weighted_edges + e);
      hn::StoreU(hn::Add(weight, hn::LoadU(tag, weights + e)), tag, weights + e);
    }
  }
  return tally(weighted_edges, weights);
}

}  // namespace

void run_vote(const VoteBoxes& op, cpu::Context& context) {
  context.for_each(op.batch, 1,
                   [&](int target, int, cpu::Scratch) { *op.winner[target] = vote(op, target); });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_vote);
void run(const VoteBoxes& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_vote)(op, context);
}

}  // namespace faf::ops
#endif
