// A target's scalar state, and the decisions that ATOM takes on it. They run on the device, so a
// frame never waits for the host.
#pragma once

#include "kernels/image/crop.h"
#include "kernels/learn/sample_store.h"
#include "kernels/rules/random.h"
#include "kernels/score/peaks.h"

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

  int sample_side() const { return crop_side / cell_side; }
  // A quarter of the target's side, in cells.
  float label_sigma() const { return static_cast<float>(sample_side()) / (4 * search_factor); }
};

struct TargetState {
  // Gates. All zero in a free slot.
  int active, found, store, train;

  int frame;  // Frames since the first.
  int newest_slot;
  Random random;
  Vec2 centre, size;
  Vec2 min_size;
  float max_aspect;

  // The crop that the next frame is searched in.
  Vec2 crop_centre;
  float crop_scale;  // Frame pixels in a crop pixel.
  Window window;
  Vec2 mask_size;

  // This frame's findings.
  Verdict verdict;
  float peak_score;
  Box focus;  // In the crop. The IoU predictor looks nowhere else.
  Lesson lesson;
};

struct Report {
  Vec2 centre, size;
  float score;
  Verdict verdict;
  Affine next_crop;
};

FAF_HD inline Vec2 crop_middle(int side) { return Vec2{1, 1} * (static_cast<float>(side - 1) / 2); }

FAF_HD inline void aim_crop(TargetState& state, const TargetRules& rules) {
  const float scale = rules.search_factor * sqrtf(state.size.x * state.size.y) /
                      static_cast<float>(rules.crop_side);
  state.crop_centre = state.centre;
  state.crop_scale = scale;
  state.window = {{state.centre - crop_middle(rules.crop_side) * scale, {scale, 0}, {0, scale}}};
  state.mask_size = state.size * (2.2F / scale);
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
  aim_crop(state, rules);
  return state;
}

// The target's displacement from the crop's middle, in crop pixels.
FAF_HD inline Vec2 displacement(const TargetState& state) {
  return (state.centre - state.crop_centre) * (1 / state.crop_scale);
}

FAF_HD inline Box box_in_crop(const TargetState& state, const TargetRules& rules) {
  return Box::around(crop_middle(rules.crop_side) + displacement(state),
                     state.size * (1 / state.crop_scale));
}

// Where the scores should peak, in cells, for a target at this displacement.
FAF_HD inline Vec2 label_centre(Vec2 moved, const TargetRules& rules) {
  return (moved + Vec2{0.5F, 0.5F} * static_cast<float>(rules.crop_side)) *
         (1 / static_cast<float>(rules.cell_side));
}

// Moves the target to the scores' peak, judges the frame, and proposes boxes to refine.
struct Localise {
  Batch batch;
  TargetRules rules;
  PerTarget<TargetState> state;
  PerTarget<const Frame> frame;
  PerTarget<const Peaks> peaks;
  PerTarget<Box> proposals;
};

// Takes the refined box, decides what to learn, aims the next crop and reports.
struct Conclude {
  Batch batch;
  TargetRules rules;
  PerTarget<TargetState> state;
  PerTarget<const Frame> frame;
  PerTarget<const Box> refined;
  PerTarget<Report> report;
};

FAF_HD inline Vec2 displacement(const Peak& peak, const TargetRules& rules) {
  return Vec2{static_cast<float>(peak.x), static_cast<float>(peak.y)} -
         Vec2{0.5F, 0.5F} * static_cast<float>(rules.crop_side);
}

struct Judgement {
  Verdict verdict;
  Peak peak;
};

FAF_HD inline Judgement judge(const Peaks& peaks, const TargetRules& rules) {
  const auto& [first, second] = peaks;
  if (!(first.score >= rules.not_found_score)) return {Verdict::kNotFound, first};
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
  const float reach = sqrtf(box.w * box.h);
  const float min_side = fminf(box.w, box.h) / 3;
  proposals[0] = box;
  Box all = box;
  for (int i = 1; i < count; ++i) {
    const Vec2 shift = {random.centred(), random.centred()};
    const Vec2 size = box.size() + Vec2{random.centred(), random.centred()} * (0.5F * reach);
    const Box proposal = Box::around(box.centre() + shift * (0.1F * reach),
                                     {fmaxf(size.x, min_side), fmaxf(size.y, min_side)});
    proposals[i] = proposal;
    all = enclosing(all, proposal);
  }
  return all;
}

FAF_HD inline void apply(const Localise& op, int target) {
  TargetState& state = *op.state[target];
  const Judgement judgement = judge(*op.peaks[target], op.rules);
  state.verdict = judgement.verdict;
  state.peak_score = judgement.peak.score;
  state.found = judgement.verdict == Verdict::kNotFound ? 0 : 1;
  if (state.found == 0) return;
  const Vec2 centre = state.crop_centre + displacement(judgement.peak, op.rules) * state.crop_scale;
  state.centre = kept_in_view(centre, state.size, *op.frame[target]);
  const Box box = box_in_crop(state, op.rules);
  Random random = state.random;
  const Box all = propose(box, op.rules.proposals, random, op.proposals[target]);
  state.random = random;
  state.focus = Box::around(all.centre(), all.size() + box.size() * (2 * op.rules.focus_margin));
}

FAF_HD inline void take_box(TargetState& state, const Box& in_crop, const Frame& frame,
                            const TargetRules& rules) {
  const Vec2 size = state.size + (in_crop.size() * state.crop_scale - state.size) * rules.size_rate;
  // ATOM sets no bounds, and a box that runs away then never comes back.
  state.size = {clamp(size.x, state.min_size.x, fmaxf(state.size.x, 1.5F * frame.whole_size.x)),
                clamp(size.y, state.min_size.y, fmaxf(state.size.y, 1.5F * frame.whole_size.y))};
  const Vec2 centre =
      state.crop_centre + (in_crop.centre() - crop_middle(rules.crop_side)) * state.crop_scale;
  state.centre = kept_in_view(centre, state.size, frame);
}

FAF_HD inline void apply(const Conclude& op, int target) {
  TargetState& state = *op.state[target];
  const Box& refined = *op.refined[target];
  if (state.found != 0 && refined.w > 0) take_box(state, refined, *op.frame[target], op.rules);

  const bool hard = state.verdict == Verdict::kHardNegative;
  state.frame += 1;
  const bool due = state.frame % op.rules.store_interval == 0;
  state.store = hard || (due && state.verdict == Verdict::kNormal) ? 1 : 0;
  state.train = hard || state.frame % op.rules.train_interval == 0 ? 1 : 0;
  state.lesson = {label_centre(displacement(state), op.rules),
                  hard ? op.rules.hard_negative_rate : op.rules.learning_rate};
  aim_crop(state, op.rules);
  *op.report[target] = {state.centre, state.size, state.peak_score, state.verdict,
                        state.window.first};
}

inline void check(const Localise& op) {
  require(op.rules.proposals > 0, "localise", "it needs a proposal");
}
inline void check(const Conclude& op) {
  require(op.rules.store_interval > 0 && op.rules.train_interval > 0, "conclude",
          "the intervals must be positive");
}

void run(const Localise& op, cpu::Context& context);
void run(const Conclude& op, cpu::Context& context);
void launch(const Localise& op, cuda::Context& context);
void launch(const Conclude& op, cuda::Context& context);

}  // namespace faf::ops
