// A target's scalar state, its settings, and the geometry of its crop.
#pragma once

#include "kernels/image/crop.h"
#include "kernels/learn/sample_store.h"
#include "kernels/rules/parameter_table.h"
#include "kernels/rules/random.h"
#include "kernels/score/candidates.h"

namespace faf::ops {

// kUncertain: a rival is nearly as good. kUnconfirmed: the box follows something that may not be
// the target. Neither is learned.
enum class Verdict { kNormal, kHardNegative, kUncertain, kUnconfirmed, kNotFound };

FAF_HD inline bool is_learned(Verdict verdict) {
  return verdict == Verdict::kNormal || verdict == Verdict::kHardNegative;
}

struct TargetRules {
  FAF_PARAMETERS(FAF_PARAMETER_FIELD)

  // What the tracker adds, as it follows from its network and its method.
  int cell_side = 0;            // Crop pixels in a cell of the scores.
  float unsearched_pixels = 0;  // Of the crop's side, both borders together.
  float focus_margin = 0;  // How far past the proposals the box may lie, as a share of the target.
  bool weighs_second_peak = false;  // It can make a frame uncertain, or a hard negative.

  // Otherwise the papers' rules hold: the highest peaks alone decide.
  FAF_HD bool associates() const { return max_sweeps > 0; }
  int sample_side() const { return crop_side / cell_side; }
  // A quarter of the target's side, in cells.
  float label_sigma() const { return static_cast<float>(sample_side()) / (4 * search_factor); }
};

// What speaks for a candidate being the target. Each term has a parameter choice_per_NAME.
struct Evidence {
  float peak;
  float relative_peak;    // Over the target's usual one.
  float recent_likeness;  // Of its embedding to the recent ones: 0 is usual, and below is less.
  float first_likeness;   // To the first frame's.
  float nearness;         // To where the target is expected, from 1 to 0.
  float continuity;       // The track's.
  float steadiness;       // The product of those two.
  float distractor;       // How well a known distractor accounts for it, from 0 to 1.
};

// A peak, in the frame. One with a peak of 0 is none.
struct Candidate {
  Vec2 centre;
  float peak;
  float first_cosine, recent_cosine;
  Evidence evidence;
  float appearance;  // The part of the logit that does not depend on its place.
  float logit;       // That it is the target, against the target being out of the crop.
  int distractor;    // The index of the one that it is taken for, or -1.
};

// The middle of a crop, where a target would be seen whole, and what the crop showed.
struct SearchedArea {
  Vec2 centre;
  float side;
  Candidate candidates[kCandidates];
};

// Something else that scores like the target. One with a peak of 0 is none.
struct Distractor {
  Vec2 centre, velocity;
  float peak, appearance;
  int unseen_frames;
};
inline constexpr int kDistractors = 4;

struct Motion {
  Vec2 expected;  // The target's centre on the next frame.
  Vec2 velocity;
  float jitter;  // The running error of that prediction, in target sides.
};

inline constexpr int kLongAgo = 1000;  // Counts of frames stop here.

struct Association {
  // From 1 while the target is confirmed, toward 0 as the track is broken by losses and jumps.
  float continuity;
  int lost_frames, unconfirmed_frames;
  int passed_checks;  // In a row, toward confirming a broken track.
  float usual_peak, usual_recent_cosine, usual_first_cosine;
  Vec2 confirmed_centre, confirmed_size;  // Where it last was.
  Distractor distractors[kDistractors];

  // This frame's.
  SearchedArea own;
  int chosen;    // Among its candidates, or -1.
  float chance;  // That the chosen one is the target.
  bool merged;   // A distractor is so close that the two have one peak.
};

inline constexpr int kMostTiles = 1 << 24;  // Counts of tiles wrap here.

struct Redetection {
  int sweeps;           // A gate: the tiles still to look at before this frame's own crop.
  int surveyed, swept;  // Tiles so far, while the target is confirmed and since it was.
  Vec2 tile_centre;
  float tile_zoom;  // The size that is looked for, over the last confirmed one.
  Window window;
  SearchedArea tile;
  float lead_logit;  // What a tile's candidate must beat for the frame's own crop to go there.
  bool has_lead;
};

struct Appearance {
  static constexpr int kEmbedding = 128;
  static constexpr int kThumbnailSide = 12;

  float first[kEmbedding], recent[kEmbedding];
  float thumbnail[kThumbnailSide * kThumbnailSide];  // Of the box, from when it last moved.
};

struct TargetState {
  // Gates. All zero in a free slot.
  int active, found, store, train;

  int frame;  // Frames since the first, but for those on which the target was lost.
  int newest_slot;
  Random random;
  Vec2 centre, size;
  Vec2 min_size;
  float max_aspect, first_aspect;
  // A thin or tiny target is tracked in a larger box. These are its shares of that.
  Vec2 thin_share;
  float tiny_share;

  // The crop that the next frame is searched in.
  Vec2 crop_centre;
  float crop_scale;  // Frame pixels in a crop pixel.
  Window window;
  Vec2 size_in_crop;

  // This frame's findings.
  Verdict verdict;
  float peak_score, predicted_overlap;
  bool still;  // The picture in the last box has not changed.

  Box focus;  // In the crop. The IoU predictor looks nowhere else.
  Box seen;   // In the crop.
  SampleLabel sample_label;

  Motion motion;
  Association association;
  Redetection redetection;
  Appearance appearance;
};

struct Report {
  Vec2 centre, size;
  float peak_score;
  float chance;  // That the box overlaps the target by half.
  Verdict verdict;

  // What the next frame will look at.
  Affine next_crop;
  int sweeps;
  Affine first_tile;
  bool searches_everywhere;
};

FAF_HD inline Vec2 crop_middle(int side) { return Vec2{1, 1} * (static_cast<float>(side - 1) / 2); }

FAF_HD inline float side_of(Vec2 size) { return sqrtf(size.x * size.y); }

FAF_HD inline Window window_at(Vec2 centre, float scale, const TargetRules& rules) {
  return {{centre - crop_middle(rules.crop_side) * scale, {scale, 0}, {0, scale}}};
}

// A size or a displacement in the frame, in the crop's pixels.
FAF_HD inline Vec2 to_crop(Vec2 extent, const TargetState& state) {
  return extent * (1 / state.crop_scale);
}

// Frame pixels in a pixel of the crop that suits a target of this size.
FAF_HD inline float crop_scale_for(Vec2 size, const TargetRules& rules) {
  const float margin = rules.context_margin * (size.x + size.y);
  return rules.search_factor * side_of(size + Vec2{margin, margin}) /
         static_cast<float>(rules.crop_side);
}

FAF_HD inline void aim_crop(TargetState& state, Vec2 centre, Vec2 size, const TargetRules& rules) {
  state.crop_centre = centre;
  state.crop_scale = crop_scale_for(size, rules);
  state.window = window_at(centre, state.crop_scale, rules);
  state.size_in_crop = to_crop(size, state);
}

inline TargetState new_target(Vec2 centre, Vec2 given, const TargetRules& rules) {
  TargetState state = {};
  state.active = 1;
  state.newest_slot = -1;
  state.centre = centre;
  const Vec2 stout = {fmaxf(given.x, given.y / rules.most_aspect),
                      fmaxf(given.y, given.x / rules.most_aspect)};
  state.thin_share = {given.x / stout.x, given.y / stout.y};
  state.tiny_share = side_of(stout) / fmaxf(side_of(stout), rules.least_side);
  const Vec2 size = state.size = stout * (1 / state.tiny_share);
  const float least = state.tiny_share < 1 ? INFINITY : 4;
  state.min_size = {fminf(size.x, least), fminf(size.y, least)};
  // ATOM drops boxes thinner than 6 to 1, which would freeze a target that starts thinner.
  state.max_aspect = fmaxf(6, 1.5F * fmaxf(size.x / size.y, size.y / size.x));
  state.first_aspect = size.x / size.y;
  aim_crop(state, centre, size, rules);
  state.seen = Box::around(crop_middle(rules.crop_side), state.size_in_crop);
  state.motion = {.expected = centre, .velocity = {}, .jitter = 0.2F};
  state.association.continuity = 1;
  state.association.confirmed_centre = centre;
  state.association.confirmed_size = size;
  state.redetection.tile_zoom = 1;
  return state;
}

// The margin of a tiny target is gone once its box has doubled.
FAF_HD inline Vec2 reported_size(const TargetState& state) {
  const float grown = clamp(side_of(state.size) / side_of(state.min_size) - 1, 0, 1);
  const float share = state.tiny_share + (1 - state.tiny_share) * grown;
  return Vec2{state.size.x * state.thin_share.x, state.size.y * state.thin_share.y} * share;
}

FAF_HD inline Report report_of(const TargetState& state, float chance) {
  return {.centre = state.centre,
          .size = reported_size(state),
          .peak_score = state.peak_score,
          .chance = chance,
          .verdict = state.verdict,
          .next_crop = state.window.first,
          .sweeps = state.redetection.sweeps,
          .first_tile = state.redetection.window.first,
          .searches_everywhere = state.association.unconfirmed_frames > 0};
}

// The target's displacement from the crop's middle, in crop pixels.
FAF_HD inline Vec2 displacement(const TargetState& state) {
  return to_crop(state.centre - state.crop_centre, state);
}

FAF_HD inline Vec2 displacement(const Peak& peak, const TargetRules& rules) {
  return Vec2{static_cast<float>(peak.x), static_cast<float>(peak.y)} -
         Vec2{0.5F, 0.5F} * static_cast<float>(rules.crop_side);
}

FAF_HD inline Box box_in_crop(const TargetState& state, const TargetRules& rules) {
  return Box::around(crop_middle(rules.crop_side) + displacement(state), state.size_in_crop);
}

// Where the scores should peak, in cells, for a target at this displacement.
FAF_HD inline Vec2 label_centre(Vec2 moved, const TargetRules& rules) {
  return (moved + Vec2{0.5F, 0.5F} * static_cast<float>(rules.crop_side)) *
         (1 / static_cast<float>(rules.cell_side));
}

// At least a fifth of the target stays in view along each axis.
FAF_HD inline Vec2 kept_in_view(Vec2 centre, Vec2 size, const Frame& frame) {
  return {clamp(centre.x, -0.3F * size.x, frame.whole_size.x + 0.3F * size.x),
          clamp(centre.y, -0.3F * size.y, frame.whole_size.y + 0.3F * size.y)};
}

}  // namespace faf::ops
