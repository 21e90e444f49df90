// A target's scalar state, its settings, and the geometry of its crop.
#pragma once

#include "kernels/image/crop.h"
#include "kernels/learn/sample_store.h"
#include "kernels/rules/parameter_table.h"
#include "kernels/rules/random.h"

namespace faf::ops {

enum class Verdict { kNormal, kHardNegative, kUncertain, kNotFound };

struct TargetRules {
  FAF_PARAMETERS(FAF_PARAMETER_FIELD)

  // What the tracker adds, as it follows from its network and its method.
  int cell_side = 0;            // Crop pixels in a cell of the scores.
  float unsearched_pixels = 0;  // Of the crop's side, both borders together.
  float focus_margin = 0;  // How far past the proposals the box may lie, as a share of the target.
  bool weighs_second_peak = false;  // It can make a frame uncertain, or a hard negative.

  int sample_side() const { return crop_side / cell_side; }
  // A quarter of the target's side, in cells.
  float label_sigma() const { return static_cast<float>(sample_side()) / (4 * search_factor); }
};

// A peak, in the frame. A score of 0 means none.
struct Detection {
  Vec2 centre;
  float score;
};

// The middle of a crop, where a target would be seen whole, and the crop's two peaks.
struct SearchedArea {
  static constexpr float kUsefulShare = 0.7F;  // Of the crop's side.

  Vec2 centre;
  float side;
  Detection peaks[2];

  FAF_HD bool covers(Vec2 point) const {
    return fabsf(point.x - centre.x) < side / 2 && fabsf(point.y - centre.y) < side / 2;
  }
};

struct Distractors {
  static constexpr int kCount = 4;

  Detection known[kCount];
  int accounted;  // A bit for each one that has been seen in its place since the target was lost.
};

struct Redetection {
  int sweeps;  // A gate: the tiles still to look at before this frame's own crop.
  int lost_frames;
  float usual_score;    // A running mean, which slowly falls while the target is lost.
  int surveyed, swept;  // Tiles so far, while tracked and while lost.
  Vec2 tile_centre;
  Window window;
  SearchedArea survey;  // This frame's. It counts once the target has been found elsewhere.
  Detection lead;       // This frame's best. The frame's own crop is aimed at it.
  Distractors distractors;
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
  SampleLabel sample_label;

  Redetection redetection;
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

FAF_HD inline float target_side(const TargetState& state) {
  return sqrtf(state.size.x * state.size.y);
}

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
  constexpr float kLeastSide = 4;
  state.min_size = {fminf(size.x, kLeastSide), fminf(size.y, kLeastSide)};
  // ATOM drops boxes thinner than 6 to 1, which would freeze a target that starts thinner.
  state.max_aspect = fmaxf(6, 1.5F * fmaxf(size.x / size.y, size.y / size.x));
  aim_crop(state, centre, rules);
  state.seen = Box::around(crop_middle(rules.crop_side), state.size_in_crop);
  return state;
}

FAF_HD inline Report report_of(const TargetState& state, float chance) {
  return {.centre = state.centre,
          .size = state.size,
          .peak_score = state.peak_score,
          .chance = chance,
          .verdict = state.verdict,
          .next_crop = state.window.first,
          .sweeps = state.redetection.sweeps,
          .first_tile = state.redetection.window.first};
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
