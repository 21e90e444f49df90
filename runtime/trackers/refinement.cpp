#include "runtime/trackers/refinement.h"

namespace faf::runtime {
namespace {

using ops::TargetState;

ops::VoteBoxes::Rule voting_rule(const Parameters& parameters, int predictions_per_box) {
  if (!parameters.voting) return ops::VoteBoxes::kBestThree;
  return parameters.learned_gaussians && predictions_per_box == ops::kGaussianPredictions
             ? ops::VoteBoxes::kLearnedGaussians
             : ops::VoteBoxes::kDeviationsFromIou;
}

}  // namespace

float climbing_margin(const Parameters& parameters) {
  // Generous: an edge seldom climbs by this share of the target in one step.
  constexpr float kClimbPerStep = 0.1F;
  return kClimbPerStep * parameters.ascent_length * static_cast<float>(parameters.ascent_steps);
}

std::vector<LearnedArray> modulation_arrays(const IouNet& net, Levels<size_t> offsets) {
  const Levels<int> sizes = net.modulation_sizes();
  return {{"modulation8", weights::Tensor::Type::kF32, {sizes[kShallow]}, offsets[kShallow]},
          {"modulation16", weights::Tensor::Type::kF32, {sizes[kDeep]}, offsets[kDeep]}};
}

void append_refinement(const Builder& builder, const Refinement& refinement,
                       const Parameters& parameters, ops::PerTarget<ops::Box> proposals,
                       ops::Conclude& conclude) {
  const ops::PerTarget<TargetState> state = conclude.state;
  const ops::RefineBoxes refine = refinement.net.append_test(
      builder, refinement.features, refinement.modulation,
      {proposals, parameters.proposals, state.field(&TargetState::focus)},
      {parameters.ascent_steps, parameters.ascent_length, !parameters.voting});
  const ops::DenseLayer& predictor = refine.predict.layers[0];
  const ops::VoteBoxes vote = {.batch = builder.batch,
                               .boxes = proposals,
                               .box_count = parameters.proposals,
                               .predictions = predictor.out,
                               .predictions_per_box = predictor.outputs,
                               .rule = voting_rule(parameters, predictor.outputs),
                               .scores = refinement.scores,
                               .side = parameters.crop_side,
                               .peak_score = state.field(&TargetState::peak_score),
                               .max_aspect = state.field(&TargetState::max_aspect),
                               .winner = builder.allocate<ops::Box>()};
  conclude.vote = vote;
  conclude.predictions = vote.predictions;
  conclude.predictions_per_box = vote.predictions_per_box;
}

}  // namespace faf::runtime
