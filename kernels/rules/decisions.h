// What the ops of target.h do, on either device. Only their kernels and tests include this. A team
// shares the sums, and its first member makes the decisions.
#pragma once

#include "kernels/rules/appearance.h"
#include "kernels/rules/redetection.h"
#include "kernels/rules/target.h"

namespace faf::ops {

struct Judgement {
  Verdict verdict;
  Peak peak;
};

// ATOM's rule.
FAF_HD inline Judgement judge(const Peak* peaks, const TargetRules& rules) {
  const Peak& first = peaks[0];
  const Peak& second = peaks[1];
  if (!(first.score >= rules.not_found_score)) return {Verdict::kNotFound, first};
  if (!rules.weighs_second_peak) return {Verdict::kNormal, first};
  if (second.score > rules.distractor_ratio * first.score) {
    // Of two like peaks, one far out is the distractor.
    const float far = rules.displacement_limit * static_cast<float>(rules.crop_side) / 2;
    const bool first_far = length(displacement(first, rules)) > far;
    const bool second_far = length(displacement(second, rules)) > far;
    if (first_far == second_far) return {Verdict::kUncertain, first};
    return {Verdict::kHardNegative, first_far ? second : first};
  }
  const bool rivalled = second.score > rules.hard_negative_ratio * first.score &&
                        second.score > rules.not_found_score;
  return {rivalled ? Verdict::kHardNegative : Verdict::kNormal, first};
}

// Returns the box around them all.
FAF_HD inline Box propose(const Box& box, int count, Random& random, Box* proposals) {
  const float side = side_of(box.size());
  const float min_side = fminf(box.w, box.h) / 3;
  proposals[0] = box;
  Box all = box;
  for (int i = 1; i < count; ++i) {
    const Vec2 shift = {random.centred(), random.centred()};
    const Vec2 size = box.size() + Vec2{random.centred(), random.centred()} * (0.5F * side);
    const Box proposal = Box::around(box.centre() + shift * (0.1F * side),
                                     {fmaxf(size.x, min_side), fmaxf(size.y, min_side)});
    proposals[i] = proposal;
    all = enclosing(all, proposal);
  }
  return all;
}

FAF_HD inline SearchedCrop searched(Vec2 centre, float scale, const Detections& found, int target) {
  return {centre, scale, found.peaks[target], found.count, static_cast<bool>(found.embeddings)};
}

template <class Team>
FAF_HD void apply(const Begin& op, int target) {
  TargetState& state = *op.state[target];
  if (op.rules.still_share > 0) take_thumbnail<Team>({*op.frame[target], state, op.rules}, state);
  if (!op.embedding) return;
  blend_embedding<Team>(op.embedding[target], 1, state.appearance.first);
  blend_embedding<Team>(op.embedding[target], 1, state.appearance.recent);
}

template <class Team>
FAF_HD void apply(const Sweep& op, int target) {
  TargetState& state = *op.state[target];
  Redetection& redetection = state.redetection;
  if (op.found.embeddings) {
    compare_embeddings<Team>(op.found.embeddings[target], op.found.count, state.appearance,
                             redetection.tile);
  }
  Team::wait();  // All have passed the gate, which is about to change.
  if (Team::rank() != 0) return;
  sweep_tile(searched(redetection.tile_centre, redetection.window.first.right.x, op.found, target),
             state, *op.frame[target], op.rules);
}

FAF_HD inline void resize(TargetState& state, Vec2 size, const Frame& frame) {
  // ATOM sets no bounds, and a box that runs away then never comes back.
  state.size = {clamp(size.x, state.min_size.x, fmaxf(state.size.x, 1.5F * frame.whole_size.x)),
                clamp(size.y, state.min_size.y, fmaxf(state.size.y, 1.5F * frame.whole_size.y))};
  state.size_in_crop = to_crop(state.size, state);
}

FAF_HD inline void localise(const Localise& op, int target) {
  TargetState& state = *op.state[target];
  const TargetRules& rules = op.rules;
  const Frame& frame = *op.frame[target];
  if (rules.associates()) {
    const SearchedCrop crop = searched(state.crop_centre, state.crop_scale, op.found, target);
    state.verdict = associate(crop, state, frame, rules);
  } else {
    const Judgement judgement = judge(op.found.peaks[target], rules);
    state.verdict = judgement.verdict;
    state.peak_score = judgement.peak.score;
    if (state.verdict != Verdict::kNotFound)
      state.centre = state.crop_centre + displacement(judgement.peak, rules) * state.crop_scale;
  }
  state.found = state.verdict == Verdict::kNotFound ? 0 : 1;
  if (state.found == 0) return;

  if (state.redetection.has_lead) resize(state, state.size_in_crop * state.crop_scale, frame);
  state.centre = kept_in_view(state.centre, state.size, frame);
  const Box box = box_in_crop(state, rules);
  Random random = state.random;
  const Box all = !op.proposals ? box : propose(box, rules.proposals, random, op.proposals[target]);
  state.random = random;
  state.focus = Box::around(all.centre(), all.size() + box.size() * (2 * rules.focus_margin));
}

template <class Team>
FAF_HD void apply(const Localise& op, int target) {
  TargetState& state = *op.state[target];
  if (op.found.embeddings) {
    compare_embeddings<Team>(op.found.embeddings[target], op.found.count, state.appearance,
                             state.association.own);
  }
  const float share = op.rules.still_share;
  const bool still =
      share > 0 && is_still<Team>({*op.frame[target], state, op.rules}, state, share);
  if (Team::rank() != 0) return;
  const Vec2 centre = state.centre;
  const Vec2 size = state.size;
  localise(op, target);
  state.still = still && state.found != 0 && !state.redetection.has_lead &&
                length(state.centre - centre) < side_of(size) / 2;
  if (state.still) state.centre = centre;
}

FAF_HD inline void take_box(TargetState& state, const Box& in_crop, const Frame& frame,
                            const TargetRules& rules) {
  Vec2 measured = in_crop.size() * state.crop_scale * rules.size_gain;
  const float stretch = powf(state.first_aspect * measured.y / measured.x, rules.aspect_memory / 2);
  measured = {measured.x * stretch, measured.y / stretch};
  // The short side of a thin target's box is mostly margin, so it follows the long one.
  if (state.thin_share.y < 1) measured = state.size * (measured.x / state.size.x);
  if (state.thin_share.x < 1) measured = state.size * (measured.y / state.size.y);
  // Under a weak peak the target is partly hidden or blurred, and its edges mislead.
  const float usual = state.association.usual_peak;
  const float weakness = usual > 0 ? clamp(1 - state.peak_score / usual, 0, 1) : 0;
  const float rate = rules.size_rate * fmaxf(1 - rules.size_caution * weakness, 0.1F);
  const Vec2 size = state.size + (measured - state.size) * rate;
  resize(state, size, frame);
  const Vec2 centre =
      state.crop_centre + (in_crop.centre() - crop_middle(rules.crop_side)) * state.crop_scale;
  state.centre =
      kept_in_view(centre + (state.centre - centre) * rules.peak_share, state.size, frame);
}

// The best proposal's IoU as predicted, or 0.
FAF_HD inline float predicted_overlap(const Conclude& op, int target) {
  float best = -1;
  for (int i = 0; op.predictions && op.state[target]->found != 0 && i < op.rules.proposals; ++i)
    best = fmaxf(best, op.predictions[target][i * op.predictions_per_box]);
  return (fminf(best, 1) + 1) / 2;
}

// The terms of a result's score that come from the choice among candidates.
struct ChoiceTerms {
  float logit, first_likeness, unconfirmed;
};

FAF_HD inline ChoiceTerms choice_terms(const TargetState& state, const TargetRules& rules) {
  if (!rules.associates()) return {};
  const Association& association = state.association;
  const float chance = clamp(association.chance, 1e-3F, 1 - 1e-3F);
  return {logf(chance / (1 - chance)),
          association.own.candidates[association.chosen].evidence.first_likeness,
          state.verdict == Verdict::kUnconfirmed ? 1.0F : 0};
}

FAF_HD inline float chance_of_overlap(const TargetState& state, const TargetRules& rules) {
  float logit = rules.lost_score_bias;
  if (state.found != 0) {
    const ChoiceTerms choice = choice_terms(state, rules);
    logit = rules.score_bias + rules.score_per_peak * fminf(state.peak_score, 1) +
            rules.score_per_overlap * state.predicted_overlap +
            rules.score_per_choice * choice.logit +
            rules.score_per_first_likeness * choice.first_likeness +
            rules.score_per_unconfirmed * choice.unconfirmed;
  }
  return 1 / (1 + expf(-logit));
}

FAF_HD inline void plan_learning(TargetState& state, const TargetRules& rules) {
  const bool hard = state.verdict == Verdict::kHardNegative;
  // The first frame alone shows one pose, so the filter catches up quickly.
  const bool early = state.frame <= rules.early_frames && is_learned(state.verdict);
  const bool due = state.frame % rules.store_interval == 0 && is_learned(state.verdict);
  state.store = hard || early || due ? 1 : 0;
  state.train = hard || early || state.frame % rules.train_interval == 0 ? state.found : 0;
  state.seen = box_in_crop(state, rules);
  state.sample_label = {label_centre(displacement(state), rules),
                        hard ? rules.hard_negative_rate : rules.learning_rate};
}

FAF_HD inline void plan_next_frame(TargetState& state, const Frame& frame,
                                   const TargetRules& rules) {
  Association& association = state.association;
  Motion& motion = state.motion;
  if (state.found != 0) {
    observe_motion(state);
    association.lost_frames = 0;
  } else {
    coast(state);
    count_frame(association.lost_frames);
  }
  motion.expected = kept_in_view(motion.expected, state.size, frame);
  aim_crop(state, state.centre + (motion.expected - state.centre) * rules.motion_lead, state.size,
           rules);
  if (!rules.associates()) return;
  if (state.found != 0 && state.verdict != Verdict::kUnconfirmed) {
    association.unconfirmed_frames = 0;
    association.confirmed_centre = state.centre;
    association.confirmed_size = state.size;
  } else {
    count_frame(association.unconfirmed_frames);
  }
  advance_distractors(association);
  plan_redetection(state, frame, rules);
}

// The predictor knows what objects look like, and a template what this one's box held. They err in
// different ways, so where there are both, the size is their geometric mean.
FAF_HD inline Box measured_box(const Conclude& op, int target) {
  if (op.vote.box_count == 0) return *op.refined[target];
  const Box voted = *op.vote.winner[target];
  if (!op.refined || !(voted.w > 0)) return voted;
  const Box matched = *op.refined[target];
  if (overlap(voted, matched) < 0.3F) return voted;  // The template's is of another candidate.
  return Box::around(voted.centre(), {sqrtf(voted.w * matched.w), sqrtf(voted.h * matched.h)});
}

FAF_HD inline void conclude(const Conclude& op, int target) {
  TargetState& state = *op.state[target];
  state.predicted_overlap = predicted_overlap(op, target);
  const Box refined = state.found != 0 ? measured_box(op, target) : Box{};
  // A box that is not at the chosen peak belongs to a distractor.
  if (!state.still && refined.w > 0 &&
      overlap(Box::around(refined.centre(), {1, 1}), state.focus) > 0)
    take_box(state, refined, *op.frame[target], op.rules);
  state.frame += state.found;
  plan_learning(state, op.rules);
  plan_next_frame(state, *op.frame[target], op.rules);
  *op.report[target] = report_of(state, chance_of_overlap(state, op.rules));
}

template <class Team>
FAF_HD void apply(const Conclude& op, int target) {
  constexpr float kEmbeddingRate = 0.06F;
  TargetState& state = *op.state[target];
  const CropPixels crop(*op.frame[target], state, op.rules);
  Team::wait();  // All know this crop, before the next is aimed.
  if (Team::rank() == 0) conclude(op, target);
  Team::wait();
  if (op.rules.still_share > 0 && state.found != 0 && !state.still)
    take_thumbnail<Team>(crop, state);
  if (op.embeddings && is_learned(state.verdict)) {
    blend_embedding<Team>(op.embeddings[target] + state.association.chosen * Appearance::kEmbedding,
                          kEmbeddingRate, state.appearance.recent);
  }
}

}  // namespace faf::ops
