// The online classifier's Gauss-Newton solves, as lists of ops.
#pragma once

#include "faf/parameters.h"
#include "runtime/trackers/faf/state.h"

namespace faf::runtime {

// The random filter and projection that every first frame starts from.
std::vector<float> draw_initial_classifier(int channels, ops::Random& random);

// Learns the filter and the projection that follows it together, from samples that are not yet
// projected.
void append_joint_learning(const Builder& builder, const ops::SampleMemory& memory,
                           ops::PerTarget<float> unknowns, const Parameters& parameters);

// One Gauss-Newton step on the filter alone, over the target's sample memory.
void append_filter_update(const Builder& builder, const ops::SampleMemory& memory,
                          ops::PerTarget<float> filter, const Parameters& parameters);

}  // namespace faf::runtime
