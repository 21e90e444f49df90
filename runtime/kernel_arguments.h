// What the two forms of the public kernels share.
#pragma once

#include "faf/kernels.h"
#include "kernels/iou/vote.h"

namespace faf::kernels {

inline constexpr int kMaxSide = 4096;
inline constexpr int kMaxChannels = 2048;

static_assert(sizeof(Box) == sizeof(ops::Box));

inline int predictions_per_box(BoxVoting::Rule rule) {
  return rule == BoxVoting::Rule::kLearnedGaussians ? ops::kGaussianPredictions : 1;
}

inline ops::VoteBoxes::Rule to_op(BoxVoting::Rule rule) {
  if (rule == BoxVoting::Rule::kBestThree) return ops::VoteBoxes::kBestThree;
  return rule == BoxVoting::Rule::kLearnedGaussians ? ops::VoteBoxes::kLearnedGaussians
                                                    : ops::VoteBoxes::kDeviationsFromIou;
}

}  // namespace faf::kernels
