// What a target knows of the rest of the frame: where its lookalikes are, and where to look for it.
//
// The frame is cut into tiles of one crop each. While the target is tracked, a tile is surveyed now
// and then, so that lookalikes are known before they matter. While it is lost, a few tiles are
// swept on each frame. A peak there is a lead, unless a known lookalike explains it.
#pragma once

#include "kernels/core/team.h"
#include "kernels/image/crop.h"

namespace faf::ops {

// A peak, in the frame. A score of 0 means none.
struct Sighting {
  Vec2 centre;
  float score;
};

// The middle of a crop, where a target would be seen whole, and the crop's two peaks.
struct Look {
  static constexpr float kUsefulShare = 0.7F;  // Of the crop's side.

  Vec2 centre;
  float side;
  Sighting peaks[2];

  FAF_HD bool covers(Vec2 point) const {
    return fabsf(point.x - centre.x) < side / 2 && fabsf(point.y - centre.y) < side / 2;
  }
};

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
  FAF_HD static int along(float length, float side) {
    return static_cast<int>(clamp(ceilf(length / side), 1, 1024));
  }

  Vec2 frame_;
  int across_, down_;
};

// `reach` is the target's side: two sightings nearer than that are of one thing. A sighting that
// beats a lookalike's score by `margin` is not that lookalike.
struct Lookalikes {
  static constexpr int kCount = 4;

  Sighting known[kCount];
  int accounted;  // A bit for each one that has been seen in its place since the target was lost.

  FAF_HD void forget_around(Vec2 centre, float reach) {
    for (Sighting& one : known) {
      if (length(one.centre - centre) < reach) one.score = 0;
    }
  }

  // Replaces what was known of the look's area. `target` is where the target itself is.
  FAF_HD void learn(const Look& look, Vec2 target, float reach, float least_score) {
    for (Sighting& one : known) {
      if (look.covers(one.centre)) one.score = 0;
    }
    for (const Sighting& peak : look.peaks) {
      if (peak.score < least_score || length(peak.centre - target) < reach) continue;
      forget_around(peak.centre, reach);
      Sighting* weakest = known;
      for (Sighting& one : known) weakest = one.score < weakest->score ? &one : weakest;
      if (peak.score > weakest->score) *weakest = peak;
    }
  }

  // Before a look's peaks are explained: what it covers must show itself again.
  FAF_HD void doubt(const Look& look) {
    for (int i = 0; i < kCount; ++i) accounted &= look.covers(known[i].centre) ? ~(1 << i) : ~0;
  }

  // Whether the sighting is of one of them, which then moves there. With `roaming`, one that is not
  // accounted for may have gone anywhere.
  FAF_HD bool explain(const Sighting& sighting, float reach, float margin, bool roaming) {
    Scored nearest = nothing_scored();
    for (int i = 0; i < kCount; ++i) {
      const float distance = length(known[i].centre - sighting.centre);
      const bool possible = distance < reach || (roaming && (accounted >> i & 1) == 0);
      if (possible && known[i].score > 0 && sighting.score < known[i].score + margin)
        nearest = better(nearest, {-distance, i});
    }
    if (nearest.index >= kCount) return false;
    known[nearest.index].centre = sighting.centre;
    accounted |= 1 << nearest.index;
    return true;
  }
};

struct Lookout {
  int sweeps;  // A gate: the tiles still to look at before this frame's own crop.
  int lost_frames;
  float usual_score;    // A running mean, which slowly falls while the target is lost.
  int surveyed, swept;  // Tiles so far, while tracked and while lost.
  Vec2 tile_centre;
  Window window;
  Look survey;    // This frame's. It counts once the target has been found elsewhere.
  Sighting lead;  // This frame's best. The frame's own crop is aimed at it.
  Lookalikes lookalikes;
};

}  // namespace faf::ops
