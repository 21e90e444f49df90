// Everything that a FAF target remembers, as one block of device memory. A block holds no pointers,
// so a target moves between slots, trackers and devices as plain bytes.
#pragma once

#include "runtime/nets/backbone.h"

namespace faf::runtime {

inline constexpr int kFilterSize = ops::kProjectedChannels * ops::kFilterTaps;
constexpr int projection_size(int channels) { return channels * ops::kProjectedChannels; }

struct FafState {
  struct Sizes {
    int sample_side, feature_channels, memory_slots;
    Levels<int> modulation;
  };

  // Blocks for this many targets. The samples come last, and only `sample_slots` of them get room.
  FafState(Backend& backend, int targets, const Sizes& sizes, int sample_slots);

  ops::PerTarget<float> projection() const { return filter + kFilterSize; }

  ops::PerTarget<std::byte> block;
  ops::PerTarget<ops::TargetState> scalars;
  ops::PerTarget<float> filter;  // The projection follows: the first frame learns both at once.
  Levels<ops::PerTarget<float>> modulation;
  ops::SampleMemory memory = {};
};

}  // namespace faf::runtime
