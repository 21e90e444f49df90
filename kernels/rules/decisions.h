// What the ops of target.h do, on either device. Only their kernels and tests include this.
#pragma once

#include "kernels/rules/redetection.h"
#include "kernels/rules/target.h"

namespace faf::ops {

FAF_HD inline Vec2 displacement(const Peak& peak, const TargetRules& rules) {
  return Vec2{static_cast<float>(peak.x), static_cast<float>(peak.y)} -
         Vec2{0.5F, 0.5F} * static_cast<float>(rules.crop_side);
}

// Where a peak of the crop around `centre` lies in the frame.
FAF_HD inline Vec2 in_frame(const Peak& peak, Vec2 centre, const TargetState& state,
                            const TargetRules& rules) {
  return centre + displacement(peak, rules) * state.crop_scale;
}

struct Judgement {
  Verdict verdict;
  Peak peak;
};

FAF_HD inline Judgement judge(const Peaks& peaks, const TargetRules& rules) {
  const auto& [first, second] = peaks;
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

// At least a fifth of the target stays in view along each axis.
FAF_HD inline Vec2 kept_in_view(Vec2 centre, Vec2 size, const Frame& frame) {
  return {clamp(centre.x, -0.3F * size.x, frame.whole_size.x + 0.3F * size.x),
          clamp(centre.y, -0.3F * size.y, frame.whole_size.y + 0.3F * size.y)};
}

// Returns the box around them all.
FAF_HD inline Box propose(const Box& box, int count, Random& random, Box* proposals) {
  const float side = sqrtf(box.w * box.h);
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

FAF_HD inline float useful_side(const TargetState& state, const TargetRules& rules) {
  const auto side = static_cast<float>(rules.crop_side);
  return fminf(SearchedArea::kUsefulShare * side, side - rules.unsearched_pixels) *
         state.crop_scale;
}

FAF_HD inline SearchedArea searched_area(Vec2 centre, const Peaks& peaks, const TargetState& state,
                                         const TargetRules& rules) {
  const auto detection = [&](const Peak& peak) {
    return Detection{in_frame(peak, centre, state, rules), peak.score};
  };
  return {centre, useful_side(state, rules), {detection(peaks.first), detection(peaks.second)}};
}

FAF_HD inline void aim_tile(TargetState& state, const Frame& frame, const TargetRules& rules) {
  Redetection& redetection = state.redetection;
  const Tiles tiles(frame.whole_size, useful_side(state, rules));
  int& tile = redetection.lost_frames > 0 ? redetection.swept : redetection.surveyed;
  redetection.tile_centre = tiles.centre(tile);
  redetection.window = window_at(redetection.tile_centre, state.crop_scale, rules);
  tile = (tile + 1) % tiles.count();
}

FAF_HD inline void apply(const Sweep& op, int target) {
  TargetState& state = *op.state[target];
  Redetection& redetection = state.redetection;
  const SearchedArea area =
      searched_area(redetection.tile_centre, *op.peaks[target], state, op.rules);
  if (--redetection.sweeps > 0) aim_tile(state, *op.frame[target], op.rules);
  if (redetection.lost_frames == 0) {
    redetection.survey = area;
    return;
  }
  doubt(redetection.distractors, area);
  for (const Detection& peak : area.peaks) {
    if (!(peak.score >= op.rules.not_found_score)) continue;
    const bool convincing = peak.score >= op.rules.recognition_score;
    const bool elsewhere = length(peak.centre - state.centre) >= target_side(state);
    // A distractor has had some frames to move since its tile was last swept.
    const bool explained = explain(redetection.distractors, peak, 2 * target_side(state),
                                   op.rules.lookalike_margin, convincing && elsewhere);
    if (convincing && !explained && peak.score > redetection.lead.score) redetection.lead = peak;
  }
  if (redetection.lead.score > 0) aim_crop(state, redetection.lead.centre, op.rules);
}

// ATOM's judgement of the peaks that may be the target.
FAF_HD inline Judgement judge_with_redetection(Peaks peaks, TargetState& state,
                                               const TargetRules& rules) {
  Redetection& redetection = state.redetection;
  const SearchedArea area = searched_area(state.crop_centre, peaks, state, rules);
  const bool lost = redetection.lost_frames > 0;
  const auto admitted = [&](const Detection& peak) {
    const bool near = length(peak.centre - state.centre) < target_side(state);
    if (redetection.lead.score > 0 && peak.score < rules.recognition_score) return false;
    return (near && !lost) || !explain(redetection.distractors, peak, target_side(state),
                                       rules.lookalike_margin, false);
  };
  if (!admitted(area.peaks[0])) {
    if (!admitted(area.peaks[1])) return {Verdict::kNotFound, peaks.first};
    peaks = {peaks.second, {}};
  }
  const Judgement judgement = judge(peaks, rules);
  // Without a firm hold on the target, the other peak could be the target.
  if (judgement.verdict != Verdict::kNotFound && judgement.peak.score >= rules.recognition_score) {
    const Vec2 centre = in_frame(judgement.peak, state.crop_centre, state, rules);
    if (redetection.survey.side > 0)
      learn(redetection.distractors, redetection.survey, centre, target_side(state),
            rules.not_found_score);
    learn(redetection.distractors, area, centre, target_side(state), rules.not_found_score);
  }
  return judgement;
}

// Decides how many tiles the next frame looks at.
FAF_HD inline void plan_redetection(TargetState& state, const Frame& frame,
                                    const TargetRules& rules) {
  constexpr int kPatience = 2;         // Lost frames before the first sweep.
  constexpr int kFramesForAPass = 6;   // As far as max_sweeps allows.
  constexpr int kSurveyInterval = 32;  // The first frames, up to so many, survey a tile each.
  constexpr float kRiseRate = 0.05F;
  constexpr float kFallRate = 0.005F;
  Redetection& redetection = state.redetection;
  const int tiles = Tiles(frame.whole_size, useful_side(state, rules)).count();
  int wanted = 0;
  if (state.found != 0) {
    redetection.lost_frames = 0;
    redetection.usual_score += (state.peak_score - redetection.usual_score) *
                               fmaxf(kRiseRate, 1 / static_cast<float>(state.frame));
    redetection.distractors.accounted = 0;
    const bool early = state.frame < kSurveyInterval && state.frame <= tiles;
    if (early || state.frame % kSurveyInterval == 0) wanted = 1;
  } else {
    if (redetection.lost_frames < kPatience) ++redetection.lost_frames;
    redetection.usual_score *= 1 - kFallRate;
    if (redetection.lost_frames == kPatience) wanted = ceil_div(tiles, kFramesForAPass);
  }
  redetection.lead = {};
  redetection.survey = {};
  redetection.sweeps = wanted < rules.max_sweeps ? wanted : rules.max_sweeps;
  if (redetection.sweeps > 0) aim_tile(state, frame, rules);
}

FAF_HD inline void apply(const Localise& op, int target) {
  TargetState& state = *op.state[target];
  const Judgement judgement = op.rules.max_sweeps > 0
                                  ? judge_with_redetection(*op.peaks[target], state, op.rules)
                                  : judge(*op.peaks[target], op.rules);
  state.verdict = judgement.verdict;
  state.peak_score = judgement.peak.score;
  state.found = judgement.verdict == Verdict::kNotFound ? 0 : 1;
  if (state.found == 0) return;
  const Vec2 centre = in_frame(judgement.peak, state.crop_centre, state, op.rules);

  state.centre = kept_in_view(centre, state.size, *op.frame[target]);
  const Box box = box_in_crop(state, op.rules);
  Random random = state.random;
  const Box all =
      !op.proposals ? box : propose(box, op.rules.proposals, random, op.proposals[target]);
  state.random = random;
  state.focus = Box::around(all.centre(), all.size() + box.size() * (2 * op.rules.focus_margin));
}

FAF_HD inline void take_box(TargetState& state, const Box& in_crop, const Frame& frame,
                            const TargetRules& rules) {
  const Vec2 size = state.size + (in_crop.size() * state.crop_scale - state.size) * rules.size_rate;
  // ATOM sets no bounds, and a box that runs away then never comes back.
  state.size = {clamp(size.x, state.min_size.x, fmaxf(state.size.x, 1.5F * frame.whole_size.x)),
                clamp(size.y, state.min_size.y, fmaxf(state.size.y, 1.5F * frame.whole_size.y))};
  state.size_in_crop = to_crop(state.size, state);
  const Vec2 centre =
      state.crop_centre + (in_crop.centre() - crop_middle(rules.crop_side)) * state.crop_scale;
  state.centre = kept_in_view(centre, state.size, frame);
}

// The best proposal's IoU as predicted, or 0.
FAF_HD inline float predicted_overlap(const Conclude& op, int target) {
  float best = -1;
  for (int i = 0; op.predictions && op.state[target]->found != 0 && i < op.rules.proposals; ++i)
    best = fmaxf(best, op.predictions[target][i * op.predictions_per_box]);
  return (fminf(best, 1) + 1) / 2;
}

// A peak far under the usual ones, or a low one after a loss, may be a blurred target or
// background. The box follows it either way, but it counts only if that box looks right.
FAF_HD inline void doubt_weak_peak(TargetState& state, float predicted, const TargetRules& rules) {
  const Redetection& redetection = state.redetection;
  const bool weak = state.peak_score < rules.drop_ratio * redetection.usual_score ||
                    (redetection.lost_frames > 0 && state.peak_score < rules.regain_score);
  if (rules.max_sweeps == 0 || !weak || predicted >= rules.vouching_overlap) return;
  state.verdict = Verdict::kNotFound;
  state.found = 0;
}

FAF_HD inline float chance_of_overlap(const TargetState& state, float predicted,
                                      const TargetRules& rules) {
  const float logit = state.found == 0
                          ? rules.lost_score_bias
                          : rules.score_bias + rules.score_per_peak * fminf(state.peak_score, 1) +
                                rules.score_per_overlap * predicted;
  return 1 / (1 + expf(-logit));
}

FAF_HD inline void apply(const Conclude& op, int target) {
  TargetState& state = *op.state[target];
  const float predicted = predicted_overlap(op, target);
  doubt_weak_peak(state, predicted, op.rules);
  const Box& refined = *op.refined[target];
  // A box that is not at the chosen peak belongs to a distractor.
  if (state.found != 0 && refined.w > 0 &&
      overlap(Box::around(refined.centre(), {1, 1}), state.focus) > 0)
    take_box(state, refined, *op.frame[target], op.rules);

  const bool hard = state.verdict == Verdict::kHardNegative;
  state.frame += state.found;
  const bool due = state.frame % op.rules.store_interval == 0;
  state.store = hard || (due && state.verdict == Verdict::kNormal) ? 1 : 0;
  state.train = hard || state.frame % op.rules.train_interval == 0 ? state.found : 0;
  state.seen = box_in_crop(state, op.rules);
  state.sample_label = {label_centre(displacement(state), op.rules),
                        hard ? op.rules.hard_negative_rate : op.rules.learning_rate};
  aim_crop(state, state.centre, op.rules);
  plan_redetection(state, *op.frame[target], op.rules);
  *op.report[target] = report_of(state, chance_of_overlap(state, predicted, op.rules));
}

}  // namespace faf::ops
