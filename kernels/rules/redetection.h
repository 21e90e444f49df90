// Looks at the rest of the frame, in tiles of one crop each.
//
// While the target is confirmed, a tile is surveyed now and then, so that distractors are known
// before they matter. While it is not, tiles are swept for it, at several sizes. A good candidate
// there is a lead: the frame's own crop goes to it.
#pragma once

#include "kernels/rules/association.h"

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
  // The rows in turn, outward from the one that holds this place, and likewise along each.
  FAF_HD int nth_from(Vec2 place, int n) const {
    const auto outward = [](float share, int step, int count) {
      const int first = to_index(share * static_cast<float>(count), count - 1);
      return (first + count + (step % 2 == 0 ? -step / 2 : (step + 1) / 2)) % count;
    };
    return outward(place.y / frame_.y, n / across_ % down_, down_) * across_ +
           outward(place.x / frame_.x, n % across_, across_);
  }

 private:
  FAF_HD static int along(float length, float side) {
    return static_cast<int>(clamp(ceilf(length / side), 1, 1024));
  }

  Vec2 frame_;
  int across_, down_;
};

FAF_HD inline Vec2 sought_size(const TargetState& state) {
  return state.association.confirmed_size * state.redetection.tile_zoom;
}

FAF_HD inline Tiles tiles_for(Vec2 size, const Frame& frame, const TargetRules& rules) {
  return {frame.whole_size, useful_side(crop_scale_for(size, rules), rules)};
}

// Of every six sweeps, one returns to the last confirmed place at some size, one goes through the
// frame for a larger or a smaller target, and four go through it at the last size.
FAF_HD inline void aim_tile(TargetState& state, const Frame& frame, const TargetRules& rules) {
  Redetection& redetection = state.redetection;
  const Vec2 home = state.association.confirmed_centre;
  const bool surveys = state.association.unconfirmed_frames == 0;
  int& count = surveys ? redetection.surveyed : redetection.swept;
  const int round = count / 6;
  const int turn = count % 6;
  const bool at_home = !surveys && (count < 2 || turn == 0);
  int tile = 4 * round + turn - 2;
  redetection.tile_zoom = 1;
  if (at_home) {
    const int visit = (count < 2 ? count : round + 1) % 3;
    redetection.tile_zoom = visit == 2 ? 1 : visit == 0 ? 1.9F : 1 / 1.9F;
  } else if (!surveys && turn == 1) {
    redetection.tile_zoom = round % 2 == 1 ? 1.7F : 1 / 1.7F;
    tile = (round - 1) / 2;
  }
  const Tiles tiles = tiles_for(sought_size(state), frame, rules);
  redetection.tile_centre =
      at_home ? home : tiles.centre(surveys ? count : tiles.nth_from(home, tile));
  redetection.window =
      window_at(redetection.tile_centre, crop_scale_for(sought_size(state), rules), rules);
  count = (count + 1) % kMostTiles;
}

FAF_HD inline void sweep_tile(const SearchedCrop& crop, TargetState& state, const Frame& frame,
                              const TargetRules& rules) {
  Redetection& redetection = state.redetection;
  const int best = weigh_candidates(redetection.tile, crop, state, frame, rules);
  if (state.association.unconfirmed_frames > 0) {
    follow_distractors(redetection.tile, state.association);
    const Candidate& candidate = redetection.tile.candidates[best < 0 ? 0 : best];
    // Trying another size is one more way to match by chance.
    const float logit = candidate.appearance - (redetection.tile_zoom == 1 ? 0 : 1.0F);
    // Without an embedding to check it, a lead must not take the crop off anything that is being
    // followed, or to what may be a known distractor.
    const bool checkable = crop.has_embeddings || (state.association.lost_frames > 0 &&
                                                   !may_have_strayed(candidate, state.association));
    if (best >= 0 && checkable && logit > redetection.lead_logit) {
      redetection.lead_logit = logit;
      redetection.has_lead = true;
      aim_crop(state, candidate.centre, sought_size(state), rules);
    }
  }
  if (--redetection.sweeps > 0) aim_tile(state, frame, rules);
}

// Decides how many tiles the next frame looks at.
FAF_HD inline void plan_redetection(TargetState& state, const Frame& frame,
                                    const TargetRules& rules) {
  constexpr int kPatience = 2;         // Unconfirmed frames before the first sweep.
  constexpr int kFramesForAPass = 4;   // As far as max_sweeps allows.
  constexpr int kSurveyInterval = 32;  // The first frames, up to so many, survey a tile each.
  constexpr float kLeadMargin = 0.7F;  // Over the logit of what is followed now.
  Redetection& redetection = state.redetection;
  const Association& association = state.association;
  const int tiles = tiles_for(association.confirmed_size, frame, rules).count();
  int wanted = 0;
  redetection.lead_logit = rules.following_logit;
  if (association.unconfirmed_frames == 0) {
    redetection.swept = 0;
    const bool early = state.frame < kSurveyInterval && state.frame <= tiles;
    if (early || state.frame % kSurveyInterval == 0) wanted = 1;
  } else if (association.unconfirmed_frames >= kPatience) {
    wanted = state.found != 0 ? 1 : ceil_div(tiles, kFramesForAPass);
    if (state.found != 0) {
      const float followed = association.own.candidates[association.chosen].appearance;
      redetection.lead_logit = fmaxf(rules.following_logit, followed + kLeadMargin);
    }
  }
  redetection.has_lead = false;
  redetection.tile.side = 0;
  redetection.sweeps = wanted < rules.max_sweeps ? wanted : rules.max_sweeps;
  if (redetection.sweeps > 0) aim_tile(state, frame, rules);
}

}  // namespace faf::ops
