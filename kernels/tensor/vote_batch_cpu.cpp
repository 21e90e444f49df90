#include "kernels/tensor/vote_batch.h"

#include <numeric>
#include <vector>

#include "kernels/cpu/context.h"

namespace faf::ops {

void run(const VoteBatch& op, cpu::Context& context) {
  VoteBoxes vote = op.vote;
  std::vector<float> peaks(vote.batch.size);
  context.for_each(vote.batch, 1, [&](int target, int, cpu::Scratch) {
    const float* const scores = vote.scores[target];
    peaks[target] = std::accumulate(scores, scores + vote.side * vote.side, 0.0F,
                                    [](float peak, float score) { return std::max(peak, score); });
  });
  vote.peak_score = packed(peaks.data(), 1);
  vote.max_aspect = {&op.max_aspect};
  run(vote, context);
}

}  // namespace faf::ops
