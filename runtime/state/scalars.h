// A target's scalars between two frames, by the names that they have in a saved state. A name keeps
// its meaning for good, whatever becomes of ops::TargetState.
#pragma once

#include <limits>
#include <string>

#include "faf/parameters.h"
#include "kernels/rules/state.h"

namespace faf::runtime {

// Calls visit(name, value, low, high) for each. The ranges hold whatever a track can reach, and
// nothing that a kernel could not take. What follows from the box is kept too, as a device may
// round it in its own way. A scalar that a state may lack, as older ones lack a new one, passes a
// fifth argument: the value that such a state implies.
template <class Visit>
void for_each_scalar(ops::TargetState& target, const Parameters& parameters, const Visit& visit) {
  constexpr float kFar = 1e9F;
  constexpr float kTiny = 1e-6F;
  constexpr float kAny = std::numeric_limits<float>::max();
  constexpr int kMostTiles = 1 << 20;
  const auto pair = [&](const std::string& name, ops::Vec2& value, float low) {
    visit(name + ".x", value.x, low, kFar);
    visit(name + ".y", value.y, low, kFar);
  };
  visit("frame", target.frame, 0, 2'000'000'000);
  visit("newest_slot", target.newest_slot, -1, parameters.memory_slots - 1);
  visit("random", target.random.state, uint64_t{0}, UINT64_MAX);
  pair("centre", target.centre, -kFar);
  pair("size", target.size, kTiny);
  pair("min_size", target.min_size, kTiny);
  visit("max_aspect", target.max_aspect, 1.0F, kFar);
  visit("crop.scale", target.crop_scale, kTiny, kFar);
  pair("crop.origin", target.window.first.origin, -kFar);
  pair("crop.target_size", target.size_in_crop, 0);

  ops::Redetection& redetection = target.redetection;
  visit("lookout.sweeps", redetection.sweeps, 0, parameters.max_sweeps);
  visit("lookout.lost_frames", redetection.lost_frames, 0, 2);
  visit("lookout.usual_score", redetection.usual_score, -kAny, kAny);
  visit("lookout.surveyed", redetection.surveyed, 0, kMostTiles, /*implied=*/0);
  visit("lookout.swept", redetection.swept, 0, kMostTiles, /*implied=*/0);
  pair("lookout.tile_centre", redetection.tile_centre, -kFar);
  pair("lookout.tile_origin", redetection.window.first.origin, -kFar);
  visit("lookout.accounted", redetection.distractors.accounted, 0,
        (1 << ops::Distractors::kCount) - 1);
  for (int i = 0; i < ops::Distractors::kCount; ++i) {
    const std::string name = faf::format("lookalike{}", i);
    pair(name, redetection.distractors.known[i].centre, -kFar);
    visit(name + ".score", redetection.distractors.known[i].score, -kAny, kAny);
  }
}

// Fills in the rest of what the next frame reads.
inline void complete_scalars(ops::TargetState& target) {
  target.active = 1;
  target.crop_centre = target.centre;
  target.verdict =
      target.redetection.lost_frames > 0 ? ops::Verdict::kNotFound : ops::Verdict::kNormal;
  for (ops::Window* const window : {&target.window, &target.redetection.window})
    *window = {{window->first.origin, {target.crop_scale, 0}, {0, target.crop_scale}}};
}

}  // namespace faf::runtime
