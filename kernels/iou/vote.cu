// One warp for each target and one lane for each box, reduced by shuffles.
#include "kernels/iou/vote.h"

#include "kernels/cuda/block.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

struct Ballots {
  Ballot of[kMaxVoters];
};

__global__ void vote_kernel(const __grid_constant__ VoteBoxes op) {
  if (!enter(op.batch)) return;
  const bool voter = lane() < op.box_count;
  const Ballot mine = voter ? cast_ballot(op, target(), lane()) : Ballot{{}, {}, -INFINITY};
  auto& ballots = block_shared<Ballots>();
  ballots.of[lane()] = mine;
  __syncthreads();
  const int anchor = warp_best({mine.merit, lane()}).index;
  const float counted = voter && counts(op, ballots.of, lane(), anchor) ? 1 : 0;
  float weighted_edges[4];
  float weights[4];
#pragma unroll
  for (int e = 0; e < 4; ++e) {
    weighted_edges[e] = warp_sum(counted * mine.weights[e] * mine.edges[e]);
    weights[e] = warp_sum(counted * mine.weights[e]);
  }
  if (lane() == 0) *op.winner[target()] = tally(weighted_edges, weights);
}

}  // namespace

void launch(const VoteBoxes& op, cuda::Context& context) { context.launch(vote_kernel, op, kWarp); }

}  // namespace faf::ops
