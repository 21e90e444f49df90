// One lane for each box, reduced by shuffles.
#pragma once

#include "kernels/cuda/block.cuh"
#include "kernels/iou/vote.h"

namespace faf::ops::cuda {

struct Ballots {
  Ballot of[kMaxVoters];
};

// The whole block calls this, and its first warp votes.
__device__ __forceinline__ void vote(const VoteBoxes& op) {
  const bool voter = thread() < op.box_count;
  const Ballot mine = voter ? cast_ballot(op, target(), lane()) : Ballot{{}, {}, -INFINITY};
  auto& ballots = block_shared<Ballots>();
  if (warp() == 0) ballots.of[lane()] = mine;
  __syncthreads();
  if (warp() > 0) return;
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

}  // namespace faf::ops::cuda
