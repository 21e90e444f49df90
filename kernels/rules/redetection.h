// What a target knows of the rest of the frame: where its distractors are, and where to look for
// it.
//
// The frame is cut into tiles of one crop each. While the target is tracked, a tile is surveyed now
// and then, so that distractors are known before they matter. While it is lost, a few tiles are
// swept on each frame. A peak there is a lead, unless a known distractor explains it.
#pragma once

#include "kernels/core/team.h"
#include "kernels/rules/state.h"

namespace faf::ops {

class Tiles {
 public:
  FAF_HD Tiles(Vec2 frame, float side)
      : frame_(frame), across_(along(frame.x, side)), down_(along(frame.y, side)) {}

  FAF_HD int count() const { return across_ * down_; }
  FAF_HD Vec2 centre(int tile) const {
    const int row = tile / across_ % down_;
    return {(static_cast<float>(tile % across_) + 0.5F) * frame_.x / static_cast<float>(across_),
            (static_cast<float>(row) + 0.5F) * frame_.y / static_cast<float>(down_)};
  }

 private:
  static constexpr float kMostAlong = 1024;

  FAF_HD static int along(float length, float side) {
    return static_cast<int>(clamp(ceilf(length / side), 1, kMostAlong));
  }

  Vec2 frame_;
  int across_, down_;
};

// `radius` is the target's side: two detections nearer than that are of one thing. A detection that
// beats a distractor's score by `margin` is not that distractor.
FAF_HD inline void forget_around(Distractors& distractors, Vec2 centre, float radius) {
  for (Detection& one : distractors.known) {
    if (length(one.centre - centre) < radius) one.score = 0;
  }
}

// Replaces what was known of the area. `target` is where the target itself is.
FAF_HD inline void learn(Distractors& distractors, const SearchedArea& area, Vec2 target,
                         float radius, float least_score) {
  for (Detection& one : distractors.known) {
    if (area.covers(one.centre)) one.score = 0;
  }
  for (const Detection& peak : area.peaks) {
    if (peak.score < least_score || length(peak.centre - target) < radius) continue;
    forget_around(distractors, peak.centre, radius);
    Detection* weakest = distractors.known;
    for (Detection& one : distractors.known) weakest = one.score < weakest->score ? &one : weakest;
    if (peak.score > weakest->score) *weakest = peak;
  }
}

// Before an area's peaks are explained: what it covers must show itself again.
FAF_HD inline void doubt(Distractors& distractors, const SearchedArea& area) {
  for (int i = 0; i < Distractors::kCount; ++i)
    distractors.accounted &= area.covers(distractors.known[i].centre) ? ~(1 << i) : ~0;
}

// Whether the detection is of one of them, which then moves there. With `roaming`, one that is not
// accounted for may have gone anywhere.
FAF_HD inline bool explain(Distractors& distractors, const Detection& detection, float radius,
                           float margin, bool roaming) {
  Scored nearest = nothing_scored();
  for (int i = 0; i < Distractors::kCount; ++i) {
    const float distance = length(distractors.known[i].centre - detection.centre);
    const bool possible = distance < radius || (roaming && (distractors.accounted >> i & 1) == 0);
    if (possible && distractors.known[i].score > 0 &&
        detection.score < distractors.known[i].score + margin)
      nearest = better(nearest, {-distance, i});
  }
  if (nearest.index >= Distractors::kCount) return false;
  distractors.known[nearest.index].centre = detection.centre;
  distractors.accounted |= 1 << nearest.index;
  return true;
}

}  // namespace faf::ops
