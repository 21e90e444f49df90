// Where the target is expected next: an alpha-beta filter that also knows how wrong it tends to be.
#pragma once

#include "kernels/rules/state.h"

namespace faf::ops {

// From 1 at the expected place toward 0. It falls more slowly for a jerky or long-lost target.
FAF_HD inline float nearness(Vec2 place, const TargetState& state) {
  const float spread = 0.35F + 2 * state.motion.jitter +
                       fminf(0.05F * static_cast<float>(state.association.lost_frames), 1);
  return expf(-length(place - state.motion.expected) / (spread * side_of(state.size)));
}

FAF_HD inline void observe_motion(TargetState& state) {
  Motion& motion = state.motion;
  const Vec2 surprise = state.centre - motion.expected;
  const float frames = static_cast<float>(state.association.lost_frames) + 1;
  if (state.redetection.has_lead || state.still) {
    motion.velocity = {};
    motion.expected = state.centre;
  } else if (state.association.merged) {
    // A peak that it shares with a distractor says little about the target's own course.
    motion.expected = motion.expected + surprise * 0.15F + motion.velocity;
  } else {
    motion.jitter +=
        0.2F * (fminf(length(surprise) / side_of(state.size) / frames, 1) - motion.jitter);
    motion.velocity = motion.velocity + surprise * (0.4F / frames);
    motion.expected = state.centre + motion.velocity;
  }
}

// A hidden target is taken to go on as before, and to slow down. If it does not turn up on that
// course, its last place is the better guess.
FAF_HD inline void coast(TargetState& state) {
  constexpr int kCoastFrames = 16;
  Motion& motion = state.motion;
  motion.velocity = motion.velocity * 0.9F;
  motion.expected = motion.expected + motion.velocity;
  if (state.association.lost_frames < kCoastFrames) return;
  motion.velocity = {};
  motion.expected = state.centre;
}

}  // namespace faf::ops
