// One block for each target, since each search waits for the one before.
#include "kernels/score/candidates.h"

#include "kernels/cuda/block.cuh"

namespace faf::ops {
namespace {

constexpr int kThreads = 256;

__global__ void __launch_bounds__(kThreads)
    candidates_kernel(const __grid_constant__ FindCandidates op) {
  if (cuda::enter(op.batch)) find_candidates<cuda::BlockTeam>(op, cuda::target());
}

}  // namespace

void launch(const FindCandidates& op, cuda::Context& context) {
  context.launch(candidates_kernel, op, kThreads);
}

}  // namespace faf::ops
