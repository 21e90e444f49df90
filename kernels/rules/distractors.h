// The things that score like the target, followed from frame to frame so that none is taken for it.
#pragma once

#include "kernels/rules/state.h"

namespace faf::ops {

// A candidate that looks better than a distractor did, by this logit, is something else.
inline constexpr float kAppearanceMargin = 1.5F;

FAF_HD inline void count_frame(int& frames) { frames += frames < kLongAgo ? 1 : 0; }

// Whether the point is within this many of the target's widths and heights of its centre.
FAF_HD inline bool beside_target(Vec2 point, const TargetState& state, float sizes) {
  return fabsf(point.x - state.centre.x) < sizes * state.size.x &&
         fabsf(point.y - state.centre.y) < sizes * state.size.y;
}

// In pixels. It grows while a distractor is out of sight.
FAF_HD inline float likely_drift(const Distractor& distractor, const TargetState& state) {
  return side_of(state.size) * fminf(0.7F + 0.1F * static_cast<float>(distractor.unseen_frames), 2);
}

// The nearest one that could have moved to this place, or -1.
FAF_HD inline int distractor_at(Vec2 place, const TargetState& state) {
  Scored nearest = {-INFINITY, -1};
  for (int i = 0; i < kDistractors; ++i) {
    const Distractor& distractor = state.association.distractors[i];
    const float distance = length(place - distractor.centre);
    if (distractor.peak > 0 && distance < likely_drift(distractor, state))
      nearest = better(nearest, {-distance, i});
  }
  return nearest.index;
}

// Whether a distractor that has not shown itself since the loss could be this candidate. After
// some seconds it is taken to have left.
FAF_HD inline bool may_have_strayed(const Candidate& candidate, const Association& association) {
  constexpr int kPatience = 150;
  if (association.unconfirmed_frames > kPatience) return false;
  bool may = false;
  for (const Distractor& distractor : association.distractors) {
    may |= distractor.peak > 0 && distractor.unseen_frames > association.unconfirmed_frames &&
           candidate.appearance < distractor.appearance + kAppearanceMargin;
  }
  return may;
}

FAF_HD inline void forget_distractors_at_target(TargetState& state) {
  for (Distractor& distractor : state.association.distractors) {
    if (beside_target(distractor.centre, state, 1)) distractor = {};
  }
}

FAF_HD inline void follow_distractor(Distractor& distractor, const Candidate& candidate) {
  const auto frames = static_cast<float>(distractor.unseen_frames);
  if (frames > 0)
    distractor.velocity =
        distractor.velocity + (candidate.centre - distractor.centre) * (0.4F / frames);
  distractor.centre = candidate.centre;
  distractor.unseen_frames = 0;
}

// Moves the known ones to the candidates that they were taken for.
FAF_HD inline void follow_distractors(const SearchedArea& area, Association& association) {
  for (const Candidate& candidate : area.candidates) {
    if (candidate.distractor >= 0)
      follow_distractor(association.distractors[candidate.distractor], candidate);
  }
}

FAF_HD inline void fade_missing_distractors(const SearchedArea& area, TargetState& state) {
  Distractor* const known = state.association.distractors;
  for (int i = 0; i < kDistractors; ++i) {
    const Vec2 offset = known[i].centre - area.centre;
    const bool covered = fmaxf(fabsf(offset.x), fabsf(offset.y)) < area.side / 2;
    if (!covered || known[i].unseen_frames == 0) continue;
    // One that passes the target is hidden in its peak for a while.
    known[i].peak *= beside_target(known[i].centre, state, 1.5F) ? 0.96F : 0.7F;
    if (known[i].peak < 0.4F * state.association.usual_peak) known[i] = {};
  }
}

// With the target confirmed, every other candidate is a distractor. The weakest makes room.
FAF_HD inline void learn_distractors(const SearchedArea& area, TargetState& state) {
  Distractor* const known = state.association.distractors;
  for (const Candidate& candidate : area.candidates) {
    if (candidate.peak == 0 || beside_target(candidate.centre, state, 0.6F)) continue;
    int index = distractor_at(candidate.centre, state);
    if (index < 0 || (known[index].unseen_frames == 0 && candidate.distractor != index)) {
      index = 0;
      for (int i = 1; i < kDistractors; ++i) index = known[i].peak < known[index].peak ? i : index;
      if (known[index].peak >= candidate.peak) continue;
      known[index] = {};
      known[index].appearance = candidate.appearance;
    }
    Distractor& distractor = known[index];
    follow_distractor(distractor, candidate);
    distractor.peak = candidate.peak;
    distractor.appearance += 0.5F * (candidate.appearance - distractor.appearance);
  }
  fade_missing_distractors(area, state);
}

FAF_HD inline bool merged_with_distractor(const TargetState& state) {
  bool merged = false;
  for (const Distractor& distractor : state.association.distractors) {
    merged |= distractor.peak > 0.6F * state.association.usual_peak &&
              distractor.unseen_frames > 0 && beside_target(distractor.centre, state, 1.5F);
  }
  return merged;
}

FAF_HD inline void advance_distractors(Association& association) {
  for (Distractor& distractor : association.distractors) {
    if (distractor.unseen_frames > 12) distractor.velocity = distractor.velocity * 0.8F;
    distractor.centre = distractor.centre + distractor.velocity;
    count_frame(distractor.unseen_frames);
  }
}

}  // namespace faf::ops
