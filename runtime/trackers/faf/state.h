// Everything that a FAF target remembers, as one block of device memory. A block holds no pointers,
// so a target moves between slots, trackers and devices as plain bytes.
#pragma once

#include "runtime/nets/iou_net.h"

namespace faf::runtime {

inline constexpr int kFilterSize = ops::kProjectedChannels * ops::kFilterTaps;
inline constexpr int kProjectionSize = weights::kFeatureChannels * ops::kProjectedChannels;

struct FafState {
  struct Sizes {
    int sample_side, memory_slots;
    Levels<int> modulation;
  };

  // Blocks for this many targets. The samples come last, and only `sample_slots` of them get room.
  FafState(Backend& backend, int targets, const Sizes& sizes, int sample_slots);

  ops::PerTarget<float> projection() const { return filter + kFilterSize; }

  ops::PerTarget<std::byte> block;
  ops::PerTarget<ops::TargetState> scalars;
  ops::PerTarget<float>
      filter;  // The projection follows it: the first frame learns both as one vector.
  Levels<ops::PerTarget<float>> modulation;
  ops::SampleMemory memory = {};
};

}  // namespace faf::runtime
