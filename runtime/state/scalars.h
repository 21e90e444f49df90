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
  const auto pair = [&](const std::string& name, ops::Vec2& value, float low) {
    visit(name + ".x", value.x, low, kFar);
    visit(name + ".y", value.y, low, kFar);
  };
  const auto added_pair = [&](const std::string& name, ops::Vec2& value, float low,
                              ops::Vec2 implied) {
    visit(name + ".x", value.x, low, kFar, implied.x);
    visit(name + ".y", value.y, low, kFar, implied.y);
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

  added_pair("crop.centre", target.crop_centre, -kFar, target.centre);
  visit("thin_share.x", target.thin_share.x, 1 / kFar, 1.0F, /*implied=*/1.0F);
  visit("thin_share.y", target.thin_share.y, 1 / kFar, 1.0F, /*implied=*/1.0F);
  visit("first_aspect", target.first_aspect, 1 / kFar, kFar, target.size.x / target.size.y);
  visit("tiny_share", target.tiny_share, kTiny, 1.0F, /*implied=*/1.0F);
  added_pair("motion.expected", target.motion.expected, -kFar, target.centre);
  added_pair("motion.velocity", target.motion.velocity, -kFar, {});
  visit("motion.jitter", target.motion.jitter, 0.0F, 1.0F, /*implied=*/0.2F);

  ops::Association& association = target.association;
  visit("lookout.lost_frames", association.lost_frames, 0, ops::kLongAgo);
  visit("lookout.usual_score", association.usual_peak, -kAny, kAny);
  visit("usual_recent_cosine", association.usual_recent_cosine, -1.0F, 1.0F, /*implied=*/0.0F);
  visit("usual_first_cosine", association.usual_first_cosine, -1.0F, 1.0F, /*implied=*/0.0F);
  visit("unconfirmed_frames", association.unconfirmed_frames, 0, ops::kLongAgo,
        association.lost_frames);
  visit("continuity", association.continuity, 0.0F, 1.0F,
        association.lost_frames > 0 ? 0.5F : 1.0F);
  visit("passed_checks", association.passed_checks, 0, ops::kLongAgo, /*implied=*/0);
  added_pair("confirmed.centre", association.confirmed_centre, -kFar, target.centre);
  added_pair("confirmed.size", association.confirmed_size, kTiny, target.size);
  for (int i = 0; i < ops::kDistractors; ++i) {
    ops::Distractor& distractor = association.distractors[i];
    const std::string name = faf::format("lookalike{}", i);
    pair(name, distractor.centre, -kFar);
    visit(name + ".score", distractor.peak, -kAny, kAny);
    added_pair(name + ".velocity", distractor.velocity, -kFar, {});
    visit(name + ".appearance", distractor.appearance, -kAny, kAny, /*implied=*/0.0F);
    visit(name + ".unseen_frames", distractor.unseen_frames, 0, ops::kLongAgo, /*implied=*/1);
  }

  ops::Redetection& redetection = target.redetection;
  visit("lookout.sweeps", redetection.sweeps, 0, parameters.max_sweeps);
  visit("lookout.surveyed", redetection.surveyed, 0, ops::kMostTiles);
  visit("lookout.swept", redetection.swept, 0, ops::kMostTiles);
  pair("lookout.tile_centre", redetection.tile_centre, -kFar);
  pair("lookout.tile_origin", redetection.window.first.origin, -kFar);
  visit("lookout.tile_scale", redetection.window.first.right.x, 0.0F, kFar, target.crop_scale);
  visit("lookout.tile_zoom", redetection.tile_zoom, 0.1F, 10.0F, /*implied=*/1.0F);
  visit("lookout.lead_logit", redetection.lead_logit, -kAny, kAny, /*implied=*/0.0F);
}

template <class Visit>
void for_each_appearance(ops::Appearance& appearance, const Visit& visit) {
  visit("identity.first", appearance.first);
  visit("identity.recent", appearance.recent);
  visit("thumbnail", appearance.thumbnail);
}

// Fills in the rest of what the next frame reads.
inline void complete_scalars(ops::TargetState& target) {
  target.active = 1;
  const auto upright = [](ops::Window& window, float scale) {
    window = {{window.first.origin, {scale, 0}, {0, scale}}};
  };
  upright(target.window, target.crop_scale);
  upright(target.redetection.window, target.redetection.window.first.right.x);
}

}  // namespace faf::runtime
