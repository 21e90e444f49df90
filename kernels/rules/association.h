// Chooses the target among a crop's candidates by peak, identity and motion, and decides whether
// it is sure enough to be learned. The weights are fitted: docs/lost.md has the method.
#pragma once

#include "kernels/rules/distractors.h"
#include "kernels/rules/motion.h"

namespace faf::ops {

// The log of how much nearer an embedding is than usual. Appearance drifts, and some kinds of
// target all look alike, so a cosine means little by itself.
FAF_HD inline float likeness(float cosine, float usual_cosine) {
  const float usual = usual_cosine > 0 ? usual_cosine : 0.9F;
  return fminf(logf((1.05F - usual) / (1.05F - cosine)), 0.3F);
}

// Without embeddings the likenesses are what they tend to be at that relative peak.
FAF_HD inline void weigh_appearance(Candidate& candidate, bool has_embedding,
                                    const Association& association, const TargetRules& rules) {
  Evidence& evidence = candidate.evidence;
  evidence.peak = fminf(candidate.peak, 1);
  evidence.relative_peak =
      association.usual_peak > 0 ? fminf(candidate.peak / association.usual_peak, 1.1F) : 1;
  if (has_embedding) {
    evidence.recent_likeness = likeness(candidate.recent_cosine, association.usual_recent_cosine);
    evidence.first_likeness = likeness(candidate.first_cosine, association.usual_first_cosine);
  } else {
    evidence.recent_likeness = 2 * (evidence.relative_peak - 1);
    evidence.first_likeness = 1.2F * (evidence.relative_peak - 1);
  }
  candidate.appearance = rules.choice_bias + rules.choice_per_peak * evidence.peak +
                         rules.choice_per_relative_peak * evidence.relative_peak +
                         rules.choice_per_recent_likeness * evidence.recent_likeness +
                         rules.choice_per_first_likeness * evidence.first_likeness;
}

FAF_HD inline void weigh_place(Candidate& candidate, const TargetState& state,
                               const TargetRules& rules) {
  Evidence& evidence = candidate.evidence;
  evidence.nearness = nearness(candidate.centre, state);
  evidence.continuity = state.association.continuity;
  evidence.steadiness = evidence.nearness * evidence.continuity;
  evidence.distractor = 0;
  if (const int index = distractor_at(candidate.centre, state); index >= 0) {
    const Distractor& distractor = state.association.distractors[index];
    const float distance = length(candidate.centre - distractor.centre);
    evidence.distractor = (1 - distance / likely_drift(distractor, state)) *
                          fminf(distractor.peak / candidate.peak, 1) * (1 - evidence.steadiness);
    // No weights could tell a twin from the target, so here its place alone decides.
    const float to_target = length(candidate.centre - state.motion.expected);
    if (to_target > 2 * distance + 0.5F * side_of(state.size) &&
        candidate.appearance < distractor.appearance + kAppearanceMargin)
      candidate.distractor = index;
  }
  candidate.logit = candidate.appearance + rules.choice_per_nearness * evidence.nearness +
                    rules.choice_per_continuity * evidence.continuity +
                    rules.choice_per_steadiness * evidence.steadiness +
                    rules.choice_per_distractor * evidence.distractor;
}

// A crop of the frame, and whether its candidates' cosines have been filled in.
struct SearchedCrop {
  Vec2 centre;
  float scale;
  const Peak* peaks;
  int peak_count;
  bool has_embeddings;
};

// Of a crop's side, in frame pixels: where a target would be seen whole.
FAF_HD inline float useful_side(float scale, const TargetRules& rules) {
  const auto side = static_cast<float>(rules.crop_side);
  return fminf(0.7F * side, side - rules.unsearched_pixels) * scale;
}

// Returns the best candidate that is no known distractor, or -1.
FAF_HD inline int weigh_candidates(SearchedArea& area, const SearchedCrop& crop,
                                   const TargetState& state, const Frame& frame,
                                   const TargetRules& rules) {
  area.centre = crop.centre;
  area.side = useful_side(crop.scale, rules);
  Scored best = {-INFINITY, -1};
  for (int i = 0; i < kCandidates; ++i) {
    const Peak peak = i < crop.peak_count ? crop.peaks[i] : Peak{};
    Candidate& candidate = area.candidates[i];
    candidate.centre = crop.centre + displacement(peak, rules) * crop.scale;
    // Beyond the frame a crop shows only streaks of its border.
    const bool in_view = length(candidate.centre - kept_in_view(candidate.centre, state.size,
                                                                frame)) < side_of(state.size) / 2;
    candidate.peak = in_view && peak.score >= fmaxf(rules.not_found_score, 1e-3F) ? peak.score : 0;
    candidate.distractor = -1;
    if (candidate.peak == 0) continue;
    weigh_appearance(candidate, crop.has_embeddings, state.association, rules);
    weigh_place(candidate, state, rules);
    if (candidate.distractor < 0) best = better(best, {candidate.logit, i});
  }
  return best.index;
}

// The softmax over the candidates and the target's absence.
FAF_HD inline float chance_of(const Candidate& chosen, const SearchedArea& area) {
  float total = expf(fminf(-chosen.logit, 80));
  for (const Candidate& candidate : area.candidates) {
    if (candidate.peak > 0 && candidate.distractor < 0)
      total += expf(candidate.logit - chosen.logit);
  }
  return 1 / total;
}

// Following a thing keeps it near, so on a broken track nearness is no proof of identity.
FAF_HD inline float logit_of_identity(const Candidate& candidate, float continuity,
                                      const TargetRules& rules) {
  return candidate.logit -
         (1 - continuity) * rules.choice_per_nearness * candidate.evidence.nearness;
}

// Updates the track's continuity, and says whether the chosen candidate is confirmed as the target.
// The more the track is broken, the better it must look, and on more frames in a row.
FAF_HD inline bool confirm(const Candidate& chosen, TargetState& state, const TargetRules& rules) {
  constexpr int kChecksOnABrokenTrack = 3;
  Association& association = state.association;
  const float continuity = association.continuity * fminf(0.35F + 2 * chosen.evidence.nearness, 1);
  const bool broken = continuity < 0.3F;
  const bool at_home = length(chosen.centre - association.confirmed_centre) < side_of(state.size);
  // An unbroken track is learned even when it looks poor, or the filter would never catch up.
  const float bar =
      continuity * rules.following_logit / 2 + (1 - continuity) * rules.confirmation_logit;
  const bool passes = logit_of_identity(chosen, continuity, rules) > bar &&
                      (!broken || at_home || !may_have_strayed(chosen, association));
  association.passed_checks = passes && broken ? association.passed_checks + 1 : 0;
  const bool confirmed = passes && (!broken || association.passed_checks >= kChecksOnABrokenTrack);
  association.continuity = confirmed ? 1 : 0.95F * continuity;
  return confirmed;
}

// What is usual follows an unconfirmed candidate too while the track is unbroken. Otherwise one
// change of appearance would stop the learning for good.
FAF_HD inline void update_usual_appearance(const Candidate& chosen, TargetState& state) {
  Association& association = state.association;
  if (association.continuity < 0.5F) return;
  const float rate = fmaxf(0.05F, 1 / static_cast<float>(state.frame + 1));
  const auto follow = [&](float& usual, float now) {
    usual += (usual > 0 ? rate : 1) * (now - usual);
  };
  follow(association.usual_peak, chosen.peak);
  follow(association.usual_recent_cosine, chosen.recent_cosine);
  follow(association.usual_first_cosine, chosen.first_cosine);
}

FAF_HD inline bool has_hard_negative(const Candidate& chosen, const TargetState& state,
                                     const TargetRules& rules) {
  bool found = false;
  for (const Candidate& other : state.association.own.candidates) {
    found |= other.peak > rules.hard_negative_ratio * chosen.peak &&
             !beside_target(other.centre, state, 1.1F);
  }
  return found && rules.weighs_second_peak;
}

// Moves the target to the best candidate of its own crop, if that is likely enough.
FAF_HD inline Verdict associate(const SearchedCrop& crop, TargetState& state, const Frame& frame,
                                const TargetRules& rules) {
  Association& association = state.association;
  association.chosen = weigh_candidates(association.own, crop, state, frame, rules);
  follow_distractors(association.own, association);
  const Candidate& chosen =
      association.own.candidates[association.chosen < 0 ? 0 : association.chosen];
  association.chance = association.chosen < 0 ? 0 : chance_of(chosen, association.own);
  association.merged = false;
  state.peak_score = chosen.peak;
  if (association.chosen < 0 ||
      logit_of_identity(chosen, association.continuity, rules) < rules.following_logit) {
    // A blurred or turning target gives a poor peak. One close by is still the best guess.
    if (association.chosen >= 0 && chosen.evidence.nearness > 0.25F)
      state.motion.expected = state.centre = kept_in_view(chosen.centre, state.size, frame);
    association.continuity *= 0.85F;
    association.passed_checks = 0;
    return Verdict::kNotFound;
  }

  const bool confirmed = confirm(chosen, state, rules);
  state.centre = chosen.centre;
  update_usual_appearance(chosen, state);
  if (!confirmed) return Verdict::kUnconfirmed;
  if (association.chance < 0.5F) return Verdict::kUncertain;
  if (association.unconfirmed_frames > 2) forget_distractors_at_target(state);
  learn_distractors(association.own, state);
  // A surveyed tile counts only now that the target is known to be elsewhere.
  if (association.unconfirmed_frames == 0 && state.redetection.tile.side > 0)
    learn_distractors(state.redetection.tile, state);
  association.merged = merged_with_distractor(state);
  return has_hard_negative(chosen, state, rules) ? Verdict::kHardNegative : Verdict::kNormal;
}

}  // namespace faf::ops
