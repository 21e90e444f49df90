#include "runtime/trackers/faf/faf_tracker.h"

#include <algorithm>

#include "kernels/score/upsample.h"
#include "runtime/trackers/faf/learning.h"

namespace faf::runtime {
namespace {

using ops::PerTarget;
using ops::TargetState;

// A second peak is looked for outside this many times the target's size around the first.
constexpr float kMaskFactor = 2.2F;

ops::VoteBoxes::Rule voting_rule(const Parameters& parameters,
                                 const weights::Architecture& architecture) {
  if (!parameters.voting) return ops::VoteBoxes::kBestThree;
  return parameters.learned_gaussians && architecture.has_gaussians
             ? ops::VoteBoxes::kLearnedGaussians
             : ops::VoteBoxes::kDeviationsFromIou;
}

// The same arrays, counted from a later one.
template <class T>
PerTarget<T> from(PerTarget<T> arrays, int first) {
  return {arrays[first], arrays.stride_bytes};
}

}  // namespace

FafTracker::FafTracker(const weights::ModelFile& model, Backend& backend,
                       const Parameters& parameters, int slots, uint64_t seed)
    : Algorithm(backend, parameters, slots),
      architecture_(model.architecture()),
      backbone_(LayerLoader(model, backend)),
      iou_net_(LayerLoader(model, backend), architecture_, backend),
      random_{ops::Random{seed}.next()},
      augmentation_(parameters, rules_),
      staging_(backend, 1, state_sizes(), augmentation_.samples()),
      state_(backend, slots, state_sizes(), parameters.memory_slots),
      initial_classifier_(backend.upload(draw_initial_classifier(random_))),
      upsampling_basis_(backend.upload(
          ops::upsampling_basis(rules_.sample_side(), rules_.crop_side, parameters.hann_window))),
      inputs_{backend.allocate_each<ops::Window>(augmentation_.crops()),
              backend.allocate_each<ops::Vec2>(augmentation_.crops())} {
  const std::vector<float> equal_weights(augmentation_.samples(),
                                         1.0F / static_cast<float>(augmentation_.samples()));
  backend.copy(staging_.memory.weights[0], equal_weights.data(), equal_weights.size());
  backend.wait();

  MapPool pool(backend);
  Plan first_frame;
  append_first_frame({first_frame, backend, pool, {}});
  compile(first_frame, staging_.block, state_.block, std::move(pool));
}

FafState::Sizes FafTracker::state_sizes() const {
  // With a floor, the first frame's samples are never replaced.
  const int least = augmentation_.samples() + (parameters_.first_frame_floor > 0 ? 1 : 0);
  if (parameters_.memory_slots < least) {
    throw std::invalid_argument("memory_slots is " + std::to_string(parameters_.memory_slots) +
                                ", but the first frame's samples need " + std::to_string(least));
  }
  return {rules_.sample_side(), parameters_.memory_slots, iou_net_.modulation_sizes()};
}

std::vector<LearnedArray> FafTracker::learned_arrays() const {
  const auto floats = [&](const char* name, PerTarget<float> array, weights::Shape shape) {
    return LearnedArray{name, weights::Tensor::Type::kF32, std::move(shape),
                        offset_in_block(array.first)};
  };
  const ops::SampleMemory& memory = state_.memory;
  const int side = memory.shape.side;
  const int channels = ops::kProjectedChannels;
  const size_t weighed_by = offset_in_block(memory.weights.first);
  return {floats("filter", state_.filter, {ops::kFilterSide, ops::kFilterSide, channels}),
          floats("projection", state_.projection(), {weights::kFeatureChannels, channels}),
          floats("modulation8", state_.modulation[0], {iou_net_.modulation_sizes()[0]}),
          floats("modulation16", state_.modulation[1], {iou_net_.modulation_sizes()[1]}),
          floats("sample_weights", memory.weights, {memory.slots}),
          {"labels",
           weights::Tensor::Type::kF32,
           {side, side},
           offset_in_block(memory.labels.first),
           memory.slots,
           weighed_by},
          {"samples",
           weights::Tensor::Type::kF16,
           {side, side, channels},
           offset_in_block(memory.samples.first),
           memory.slots,
           weighed_by}};
}

void FafTracker::prepare_first_frame(const Image& image, TargetState& target) {
  target.random = random_;
  augmentation_.draw(target, target.random);
  ops::Region region = {};
  for (const ops::Window& window : augmentation_.windows()) {
    for (const ops::Affine& crop : {window.first, window.second})
      region = joined(region, sampled(crop, image));
  }
  reach_first_frame(image, region);

  backend_.copy(inputs_.windows[0], augmentation_.windows().data(), augmentation_.crops());
  backend_.copy(inputs_.blurs[0], augmentation_.blurs().data(), augmentation_.crops());
  backend_.copy(staging_.filter[0], initial_classifier_, kFilterSize + kProjectionSize);
  backend_.copy(staging_.memory.labels[0], augmentation_.labels().data(),
                augmentation_.labels().size());
}

void FafTracker::append_first_frame_samples(const Builder& builder, PerTarget<ops::Half> samples) {
  const int crops = augmentation_.crops();
  for (int first = 0; first < crops; first += backend_.efficient_batch()) {
    const Builder some = builder.with({std::min(backend_.efficient_batch(), crops - first)});
    Activation blurred = builder.pool.take(some.batch.size, rules_.crop_side, ops::kImageChannels);
    builder.plan.add("blur", ops::Blur{some.batch,
                                       some.crop({frames_[0]}, from(inputs_.windows, first),
                                                 rules_.crop_side, architecture_)
                                           .maps.high,
                                       blurred.maps.high, from(inputs_.blurs, first)});
    const Features features = backbone_.append(some, std::move(blurred));
    const ops::Map& map = features.at16.maps.high;
    builder.plan.add("normalise", ops::NormaliseFeatures{some.batch, map, from(samples, first)});
    if (first > 0) continue;

    // The plain crop also gives the dropout samples and the IoU predictor's reference.
    const float* const dropout = backend_.upload(draw_dropout(map.channels, random_));
    for (int i = 0; i < Augmentation::kDropoutSamples; ++i) {
      builder.plan.add("dropout",
                       ops::NormaliseFeatures{builder.batch, map, from(samples, crops + i),
                                              dropout + i * map.channels});
    }
    iou_net_.append_reference(builder, features, staging_.scalars.field(&TargetState::seen),
                              staging_.modulation);
  }
}

void FafTracker::append_first_frame(const Builder& builder) {
  const int count = augmentation_.samples();
  const ops::SampleShape shape = {rules_.sample_side(), weights::kFeatureChannels};
  const auto samples = backend_.allocate_each<ops::Half>(count, shape.elements());
  append_first_frame_samples(builder, samples);
  append_joint_learning(
      builder, {shape, count, {samples.first}, staging_.memory.labels, staging_.memory.weights},
      staging_.filter, parameters_);
  builder.plan.add("project", ops::Project{{count},
                                           samples,
                                           {staging_.projection()[0]},
                                           ops::packed(staging_.memory.samples[0],
                                                       staging_.memory.shape.elements()),
                                           shape.cells(),
                                           shape.channels});
}

FafTracker::Search FafTracker::append_search(const Builder& builder,
                                             PerTarget<const ops::Window> windows) const {
  const Features features =
      backbone_.append(builder, builder.crop(frames_, windows, rules_.crop_side, architecture_));
  Plan& plan = builder.plan;
  const ops::Batch& batch = builder.batch;
  const ops::Map& map = features.at16.maps.high;
  const ops::SampleShape shape = state_.memory.shape;
  const int side = rules_.crop_side;
  Search search = {features, builder.allocate<ops::Half>(shape.elements()),
                   builder.allocate<float>(side * side), builder.allocate<ops::Peaks>()};
  const auto normalised = builder.allocate<ops::Half>(map.elements());
  const auto raw_scores = builder.allocate<float>(shape.cells());

  const auto basis = ops::Matrix::row_major({upsampling_basis_}, shape.side, side);

  plan.add("normalise", ops::NormaliseFeatures{batch, map, normalised});
  plan.add("project", ops::Project{batch, normalised, state_.projection(), search.sample,
                                   shape.cells(), map.channels});
  plan.add("correlate", ops::Correlate{batch, shape, search.sample, state_.filter, raw_scores});
  for (const ops::MatMul& product : upsample_scores(
           batch, basis, raw_scores, builder.allocate<float>(shape.side * side), search.scores)) {
    plan.add("upsample", product);
  }
  plan.add("peaks", ops::FindPeaks{batch, search.scores, side,
                                   state_.scalars.field(&TargetState::size_in_crop), search.peaks,
                                   kMaskFactor});
  return search;
}

ops::VoteBoxes FafTracker::append_refinement(const Builder& builder, const Search& search,
                                             PerTarget<ops::Box> proposals) const {
  const ops::RefineBoxes refine = iou_net_.append_test(
      builder, search.features, state_.modulation,
      {proposals, parameters_.proposals, state_.scalars.field(&TargetState::focus)},
      {parameters_.ascent_steps, parameters_.ascent_length, !parameters_.voting});
  const ops::DenseLayer& predictor = refine.predict.layers[0];
  const ops::VoteBoxes vote = {builder.batch,
                               proposals,
                               parameters_.proposals,
                               predictor.out,
                               predictor.outputs,
                               voting_rule(parameters_, architecture_),
                               search.scores,
                               rules_.crop_side,
                               state_.scalars.field(&TargetState::peak_score),
                               state_.scalars.field(&TargetState::max_aspect),
                               builder.allocate<ops::Box>()};
  builder.plan.add("vote", vote);
  return vote;
}

void FafTracker::append_frame(const Builder& builder) const {
  const Search search = append_search(builder, state_.scalars.field(&TargetState::window));
  const auto proposals = builder.allocate<ops::Box>(parameters_.proposals);
  builder.plan.add("localise", ops::Localise{builder.batch, rules_, state_.scalars, frames_,
                                             search.peaks, proposals});
  const ops::VoteBoxes vote =
      append_refinement(when(builder, &TargetState::found), search, proposals);
  builder.plan.add("conclude",
                   ops::Conclude{builder.batch, rules_, state_.scalars, frames_, vote.winner,
                                 reports_, vote.predictions, vote.predictions_per_box});
  builder.plan.add(
      "store", ops::StoreSample{.batch = when(builder, &TargetState::store).batch,
                                .memory = state_.memory,
                                .sample = search.sample,
                                .lesson = state_.scalars.field(&TargetState::lesson),
                                .newest_slot = state_.scalars.field(&TargetState::newest_slot),
                                .label_sigma = rules_.label_sigma(),
                                .first_frame_slots =
                                    parameters_.first_frame_floor > 0 ? augmentation_.samples() : 0,
                                .first_frame_floor = parameters_.first_frame_floor});
  append_filter_update(when(builder, &TargetState::train), state_.memory, state_.filter,
                       parameters_);
}

}  // namespace faf::runtime
