// A target's scalar state, its settings, and the geometry of its crop.
#pragma once

#include "kernels/image/crop.h"
#include "kernels/learn/sample_store.h"
#include "kernels/rules/lookout.h"
#include "kernels/rules/random.h"

namespace faf::ops {

enum class Verdict { kNormal, kHardNegative, kUncertain, kNotFound };

struct TargetRules {
  int crop_side;
  int cell_side;        // Crop pixels in a cell of the scores.
  float search_factor;  // The crop's side over the root of the target's area.
  float not_found_score, distractor_ratio, hard_negative_ratio;
  float displacement_limit;  // As a share of half the crop.
  float learning_rate, hard_negative_rate;
  int store_interval, train_interval;
  int proposals;
  float focus_margin;  // How far past the proposals a box may climb, as a share of the target.
  float size_rate;     // How much of a change in size is taken at once.

  float context_margin =
      0;  // Each side grows by this share of width plus height, for the crop's size.

  float unsearched_pixels = 0;  // Of the crop's side, both borders together.
  int max_sweeps = 0;           // Tiles a frame. At 0 there is no lookout.
  float drop_ratio = 0, regain_score = 0, vouching_overlap = 0, recognition_score = 0,
        lookalike_margin = 0;
  // The logit of the chance that a box overlaps the target by half.
  float score_bias = 0, score_per_peak = 0, score_per_overlap = 0, lost_score_bias = 0;

  int sample_side() const { return crop_side / cell_side; }
  // A quarter of the target's side, in cells.
  float label_sigma() const { return static_cast<float>(sample_side()) / (4 * search_factor); }
};

struct TargetState {
  // Gates. All zero in a free slot.
  int active, found, store, train;

  int frame;  // Frames since the first, but for those on which the target was lost.
  int newest_slot;
  Random random;
  Vec2 centre, size;
  Vec2 min_size;
  float max_aspect;

  // The crop that the next frame is searched in.
  Vec2 crop_centre;
  float crop_scale;  // Frame pixels in a crop pixel.
  Window window;
  Vec2 size_in_crop;

  // This frame's findings.
  Verdict verdict;
  float peak_score;

  Box focus;  // In the crop. The IoU predictor looks nowhere else.
  Box seen;   // In the crop.
  Lesson lesson;

  Lookout lookout;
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
};

FAF_HD inline Vec2 crop_middle(int side) { return Vec2{1, 1} * (static_cast<float>(side - 1) / 2); }

FAF_HD inline float reach(const TargetState& state) { return sqrtf(state.size.x * state.size.y); }

FAF_HD inline Window window_at(Vec2 centre, float scale, const TargetRules& rules) {
  return {{centre - crop_middle(rules.crop_side) * scale, {scale, 0}, {0, scale}}};
}

// A size or a displacement in the frame, in the crop's pixels.
FAF_HD inline Vec2 to_crop(Vec2 extent, const TargetState& state) {
  return extent * (1 / state.crop_scale);
}

FAF_HD inline void aim_crop(TargetState& state, Vec2 centre, const TargetRules& rules) {
  const float margin = rules.context_margin * (state.size.x + state.size.y);
  const float scale = rules.search_factor *
                      sqrtf((state.size.x + margin) * (state.size.y + margin)) /
                      static_cast<float>(rules.crop_side);
  state.crop_centre = centre;
  state.crop_scale = scale;
  state.window = window_at(centre, scale, rules);
  state.size_in_crop = to_crop(state.size, state);
}

inline TargetState new_target(Vec2 centre, Vec2 size, const TargetRules& rules) {
  TargetState state = {};
  state.active = 1;
  state.newest_slot = -1;
  state.centre = centre;
  state.size = size;
  state.min_size = {fminf(size.x, 4), fminf(size.y, 4)};
  // ATOM drops boxes thinner than 6 to 1, which would freeze a target that starts thinner.
  state.max_aspect = fmaxf(6, 1.5F * fmaxf(size.x / size.y, size.y / size.x));
  aim_crop(state, centre, rules);
  state.seen = Box::around(crop_middle(rules.crop_side), state.size_in_crop);
  return state;
}

// The target is known to be in this box. So it is not lost, nothing there is a lookalike, and the
// next peaks are not held to the earlier ones.
inline TargetState moved_target(const TargetState& old, Vec2 centre, Vec2 size,
                                const TargetRules& rules) {
  TargetState state = new_target(centre, size, rules);
  state.frame = old.frame;
  state.newest_slot = old.newest_slot;
  state.random = old.random;
  state.lookout.surveyed = old.lookout.surveyed;
  state.lookout.lookalikes = old.lookout.lookalikes;
  state.lookout.lookalikes.accounted = 0;
  state.lookout.lookalikes.forget_around(centre, reach(state));
  return state;
}

FAF_HD inline Report report_of(const TargetState& state, float chance) {
  return {state.centre,  state.size,         state.peak_score,     chance,
          state.verdict, state.window.first, state.lookout.sweeps, state.lookout.window.first};
}

// The target's displacement from the crop's middle, in crop pixels.
FAF_HD inline Vec2 displacement(const TargetState& state) {
  return to_crop(state.centre - state.crop_centre, state);
}

FAF_HD inline Box box_in_crop(const TargetState& state, const TargetRules& rules) {
  return Box::around(crop_middle(rules.crop_side) + displacement(state), state.size_in_crop);
}

// Where the scores should peak, in cells, for a target at this displacement.
FAF_HD inline Vec2 label_centre(Vec2 moved, const TargetRules& rules) {
  return (moved + Vec2{0.5F, 0.5F} * static_cast<float>(rules.crop_side)) *
         (1 / static_cast<float>(rules.cell_side));
}

}  // namespace faf::ops
