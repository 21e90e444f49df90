// One block for each object.
#include "kernels/tensor/vote_batch.h"

#include "kernels/iou/vote.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kScanThreads = 256;
constexpr int kMostBlocks = 65535;  // Along a grid's z.

struct Limits {
  float peak_score, max_aspect;
};

__global__ void vote_batch_kernel(const __grid_constant__ VoteBatch op) {
  await_earlier_kernels();
  float peak = 0;
  for (int i = thread(); i < op.vote.side * op.vote.side; i += BlockTeam::size())
    peak = fmaxf(peak, op.vote.scores[target()][i]);
  peak = BlockTeam::largest(peak);
  auto& limits = block_shared<Limits>();
  if (thread() == 0) limits = {peak, op.max_aspect};
  __syncthreads();
  VoteBoxes whole = op.vote;
  whole.peak_score = {&limits.peak_score};
  whole.max_aspect = {&limits.max_aspect};
  vote(whole);
}

}  // namespace

void launch(const VoteBatch& op, cuda::Context& context) {
  for (int first = 0; first < op.vote.batch.size; first += kMostBlocks) {
    VoteBatch part = op;
    const auto skip = [&](auto& array) { array.first = array[first]; };
    skip(part.vote.boxes);
    skip(part.vote.predictions);
    skip(part.vote.scores);
    skip(part.vote.winner);
    context.add({vote_batch_kernel, part, op.vote.side > 0 ? kScanThreads : kWarp,
                 dim3(1, 1, std::min(op.vote.batch.size - first, kMostBlocks))});
  }
}

}  // namespace faf::ops
