// FAF's box estimation: proposals climb the predicted IoU, and then vote. Both trackers use it.
#pragma once

#include "runtime/nets/iou_net.h"
#include "runtime/trackers/algorithm.h"

namespace faf::runtime {

struct Refinement {
  const IouNet& net;
  const Features& features;
  Levels<ops::PerTarget<float>> modulation;
  ops::PerTarget<const float> scores = {};  // Of each pixel of the crop, if the tracker has them.
};

// For TargetRules::focus_margin.
float climbing_margin(const Parameters& parameters);

// The modulation's two arrays, which lie at these offsets in a target's block.
std::vector<LearnedArray> modulation_arrays(const IouNet& net, Levels<size_t> offsets);

// Refines the proposals of the builder's targets, and gives `conclude` the result.
void append_refinement(const Builder& builder, const Refinement& refinement,
                       const Parameters& parameters, ops::PerTarget<ops::Box> proposals,
                       ops::Conclude& conclude);

}  // namespace faf::runtime
