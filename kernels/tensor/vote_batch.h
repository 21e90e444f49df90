// Box voting for a batch of objects, as in iou/vote.h. It finds each map's peak score itself.
#pragma once

#include "kernels/iou/vote.h"

namespace faf::ops {

struct VoteBatch {
  VoteBoxes vote;  // Without its peak_score and max_aspect.
  float max_aspect;
};

void run(const VoteBatch& op, cpu::Context& context);
void launch(const VoteBatch& op, cuda::Context& context);

}  // namespace faf::ops
