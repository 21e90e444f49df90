// It reads a few thousand scores, so there is nothing for vectors to gain.
#include "kernels/score/candidates.h"

#include "kernels/cpu/context.h"

namespace faf::ops {

void run(const FindCandidates& op, cpu::Context& context) {
  run(op.upsampling, op.batch, context);
  context.for_each(op.batch, 1,
                   [&](int target, int, cpu::Scratch) { find_candidates<SoloTeam>(op, target); });
}

}  // namespace faf::ops
