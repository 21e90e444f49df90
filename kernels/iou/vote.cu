// One warp for each target.
#include "kernels/iou/vote.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

__global__ void vote_kernel(const __grid_constant__ VoteBoxes op) {
  if (!enter(op.batch)) return;
  vote(op);
}

}  // namespace

void launch(const VoteBoxes& op, cuda::Context& context) { context.launch(vote_kernel, op, kWarp); }

}  // namespace faf::ops
