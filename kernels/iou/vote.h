// Merges the refined boxes into one: FAF's Gaussian box voting, or ATOM's mean of the best three.
//
// Maths:  each edge of box j is a Gaussian (m, s). RC = (q + 1) / 2 is the predicted IoU, and CC
//         the score at the box's centre over the peak's. The anchor has the highest RC * CC. Boxes
//         that overlap it by over a half give, edge by edge, sum(m CC / s^2) / sum(CC / s^2).
//         kDeviationsFromIou takes the box's own edge as m, and s = max(1 - RC, 0.05).
// Shapes: a box's predictions are q and, for kLearnedGaussians, the offsets and then the log
//         variances of x1, y1, x2, y2, in tenths of the box's side.
#pragma once

#include "kernels/core/team.h"
#include "kernels/core/views.h"
#include "kernels/rules/box.h"

namespace faf::ops {

inline constexpr int kMaxVoters = 32;  // One for each lane of a warp.
inline constexpr int kGaussianPredictions = 9;

struct VoteBoxes {
  enum Rule { kBestThree, kDeviationsFromIou, kLearnedGaussians };

  Batch batch;
  PerTarget<const Box> boxes;
  int box_count;
  PerTarget<const float> predictions;
  int predictions_per_box;
  Rule rule;
  PerTarget<const float> scores;  // [side, side], in the boxes' coordinates, or null.
  int side;
  PerTarget<const float> peak_score;
  PerTarget<const float> max_aspect;  // Thinner boxes have no vote.
  PerTarget<Box> winner;              // All zeros if no box has a vote.
};

struct Ballot {
  float edges[4];  // x1, y1, x2, y2
  float weights[4];
  float merit;  // -infinity for a box without a vote.

  FAF_HD Box box() const { return {edges[0], edges[1], edges[2] - edges[0], edges[3] - edges[1]}; }
};

FAF_HD inline float class_confidence(const VoteBoxes& op, int target, Vec2 centre) {
  const float peak = *op.peak_score[target];
  // The scores count displacements from side / 2, half a pixel past the crop's middle.
  const auto index = [&](float at) {
    return static_cast<int>(clamp(at + 1, 0, static_cast<float>(op.side - 1)));
  };
  return op.scores && peak > 0
             ? clamp(op.scores[target][index(centre.y) * op.side + index(centre.x)] / peak, 0.01F,
                     1)
             : 1;
}

FAF_HD inline Ballot cast_ballot(const VoteBoxes& op, int target, int index) {
  const Box box = op.boxes[target][index];
  const float* const prediction = op.predictions[target] + index * op.predictions_per_box;
  const Vec2 size = {fmaxf(box.w, 1), fmaxf(box.h, 1)};
  Ballot ballot = {{box.x, box.y, box.x + size.x, box.y + size.y}, {1, 1, 1, 1}, prediction[0]};
  if (op.rule != VoteBoxes::kBestThree) {
    const bool learned = op.rule == VoteBoxes::kLearnedGaussians;
    for (int e = 0; e < 4 && learned; ++e) {
      ballot.edges[e] += prediction[1 + e] * 0.1F * (e % 2 == 0 ? size.x : size.y);
    }
    const float regression = clamp((prediction[0] + 1) / 2, 0, 1);
    const float classification = class_confidence(op, target, ballot.box().centre());
    for (int e = 0; e < 4; ++e) {
      const float deviation =
          learned ? expf(clamp(prediction[5 + e], -5, 5) / 2) * (e % 2 == 0 ? size.x : size.y)
                  : fmaxf(1 - regression, 0.05F);
      ballot.weights[e] = classification / (deviation * deviation);
    }
    ballot.merit = regression * classification;
  }
  const Box cast = ballot.box();
  const float limit = *op.max_aspect[target];
  // Written so that NaN and infinity fail.
  const bool sound =
      cast.w < limit * cast.h && cast.h < limit * cast.w && prediction[0] > -INFINITY;
  return sound ? ballot : Ballot{{}, {}, -INFINITY};
}

// Whether a ballot counts, given all of them and the one with the highest merit.
FAF_HD inline bool counts(const VoteBoxes& op, const Ballot* ballots, int index, int anchor) {
  if (op.rule != VoteBoxes::kBestThree)
    return index == anchor || overlap(ballots[index].box(), ballots[anchor].box()) > 0.5F;
  int ahead = 0;
  for (int other = 0; other < op.box_count; ++other) {
    ahead +=
        better({ballots[index].merit, index}, {ballots[other].merit, other}).index != index ? 1 : 0;
  }
  return ahead < 3;
}

FAF_HD inline Box tally(const float (&weighted_edges)[4], const float (&weights)[4]) {
  Ballot mean = {};
  for (int e = 0; e < 4; ++e) mean.edges[e] = weights[e] > 0 ? weighted_edges[e] / weights[e] : 0;
  return mean.box();
}

inline void check(const VoteBoxes& op) {
  require_range("box voting", "boxes", op.box_count, 1, kMaxVoters);
  require(op.predictions_per_box >=
              (op.rule == VoteBoxes::kLearnedGaussians ? kGaussianPredictions : 1),
          "box voting", "the rule needs more predictions for each box than {}",
          op.predictions_per_box);
}

void run(const VoteBoxes& op, cpu::Context& context);
void launch(const VoteBoxes& op, cuda::Context& context);

}  // namespace faf::ops
