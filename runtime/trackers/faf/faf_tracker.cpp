#include "runtime/trackers/faf/faf_tracker.h"

#include <algorithm>

#include "runtime/arguments.h"
#include "runtime/trackers/faf/learning.h"
#include "runtime/trackers/refinement.h"

namespace faf::runtime {
namespace {

using ops::PerTarget;
using ops::TargetState;

// A second peak is looked for outside this many times the target's size around the first.
constexpr float kMaskFactor = 2.2F;

ops::TargetRules rules_for(const FafNet& net, const Parameters& parameters) {
  ops::TargetRules rules = rules_with(parameters);
  rules.cell_side = net.classifier_level().stride;
  rules.focus_margin = climbing_margin(parameters);
  rules.weighs_second_peak = true;
  return rules;
}

// The same arrays, counted from a later one.
template <class T>
PerTarget<T> from(PerTarget<T> arrays, int first) {
  return {arrays[first], arrays.stride_bytes};
}

}  // namespace

FafTracker::FafTracker(FafNet net, Backend& backend, const Parameters& parameters, int slots,
                       uint64_t seed)
    : Algorithm(backend, parameters, rules_for(net, parameters), slots),
      net_(std::move(net)),
      feature_channels_(net_.classifier_level().channels.high),
      random_{ops::Random{seed}.next()},
      augmentation_(rules_),
      staging_(backend, 1, state_sizes(), augmentation_.samples()),
      state_(backend, slots, state_sizes(), parameters.memory_slots),
      initial_classifier_(backend.upload(draw_initial_classifier(feature_channels_, random_))),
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
    reject("memory_slots is {}, but the first frame's samples need {}", parameters_.memory_slots,
           least);
  }
  return {rules_.sample_side(), feature_channels_, parameters_.memory_slots,
          net_.iou.modulation_sizes()};
}

std::vector<LearnedArray> FafTracker::learned_arrays() const {
  using Type = weights::Tensor::Type;
  const ops::SampleMemory& memory = state_.memory;
  const auto floats = [&](const char* name, PerTarget<float> array, weights::Shape shape) {
    return LearnedArray{name, Type::kF32, std::move(shape), offset_in_block(array.first)};
  };
  const auto by_slot = [&](const char* name, Type type, const void* first, weights::Shape shape) {
    return LearnedArray{name,
                        type,
                        std::move(shape),
                        offset_in_block(first),
                        memory.slots,
                        offset_in_block(memory.weights.first)};
  };
  const auto [side, channels] = memory.shape;
  std::vector<LearnedArray> arrays =
      modulation_arrays(net_.iou, {offset_in_block(state_.modulation[kShallow].first),
                                   offset_in_block(state_.modulation[kDeep].first)});
  arrays.insert(arrays.end(),
                {floats("filter", state_.filter, {ops::kFilterSide, ops::kFilterSide, channels}),
                 floats("projection", state_.projection(), {feature_channels_, channels}),
                 floats("sample_weights", memory.weights, {memory.slots}),
                 by_slot("labels", Type::kF32, memory.labels.first, {side, side}),
                 by_slot("samples", Type::kF16, memory.samples.first, {side, side, channels})});
  return arrays;
}

void FafTracker::prepare_first_frame(const Image& image, TargetState& target) {
  target.random = random_;
  augmentation_.draw(target, target.random);
  ops::Region region = {};
  for (const ops::Window& window : augmentation_.windows()) {
    for (const ops::Affine& crop : {window.first, window.second})
      region = joined(region, sampled(crop, image));
  }
  read_first_frame(image, region);

  backend_.copy(inputs_.windows[0], augmentation_.windows().data(), augmentation_.crops());
  backend_.copy(inputs_.blurs[0], augmentation_.blurs().data(), augmentation_.crops());
  backend_.copy(staging_.filter[0], initial_classifier_,
                kFilterSize + projection_size(feature_channels_));
  backend_.copy(staging_.memory.labels[0], augmentation_.labels().data(),
                augmentation_.labels().size());
}

void FafTracker::append_first_frame_samples(const Builder& builder, PerTarget<ops::Half> samples) {
  const int crops = augmentation_.crops();
  for (int first = 0; first < crops; first += backend_.efficient_batch()) {
    const Builder some = builder.with({std::min(backend_.efficient_batch(), crops - first)});
    Activation blurred = builder.pool.take(some.batch.size, rules_.crop_side, ops::kImageChannels);
    Activation sharp =
        some.crop({frames_[0]}, from(inputs_.windows, first), rules_.crop_side, net_.pixels);
    builder.plan.add("blur", ops::Blur{.batch = some.batch,
                                       .in = sharp.maps.high,
                                       .out = blurred.maps.high,
                                       .sigma = from(inputs_.blurs, first)});
    sharp = {};
    const FafNet::Maps maps = net_.append(some, std::move(blurred));
    const ops::Map& map = maps.classifier.maps.high;
    builder.plan.add("normalise", ops::NormaliseFeatures{
                                      .batch = some.batch, .in = map, .out = from(samples, first)});
    if (first > 0) continue;

    // The plain crop also gives the dropout samples and the IoU predictor's reference.
    const float* const dropout = backend_.upload(draw_dropout(map.channels, random_));
    for (int i = 0; i < Augmentation::kDropoutSamples; ++i) {
      builder.plan.add("dropout", ops::NormaliseFeatures{.batch = builder.batch,
                                                         .in = map,
                                                         .out = from(samples, crops + i),
                                                         .factors = dropout + i * map.channels});
    }
    const auto box = staging_.scalars.field(&TargetState::seen);
    net_.iou.append_reference(builder, maps.backbone, box, staging_.modulation);
    builder.plan.add("begin",
                     ops::Begin{.batch = builder.batch,
                                .rules = rules_,
                                .state = staging_.scalars,
                                .frame = frames_,
                                .embedding = net_.identity.append(builder, maps.backbone, box, 1)});
  }
}

void FafTracker::append_first_frame(const Builder& builder) {
  const int count = augmentation_.samples();
  const ops::SampleShape shape = {rules_.sample_side(), feature_channels_};
  const auto samples = backend_.allocate_each<ops::Half>(count, shape.elements());
  append_first_frame_samples(builder, samples);
  append_joint_learning(
      builder, {shape, count, {samples.first}, staging_.memory.labels, staging_.memory.weights},
      staging_.filter, parameters_);
  const auto slots = ops::packed(staging_.memory.samples[0], staging_.memory.shape.elements());
  builder.plan.add("project", ops::Project{.batch = {count},
                                           .in = samples,
                                           .projection = {staging_.projection()[0]},
                                           .out = slots,
                                           .cells = shape.cells(),
                                           .channels = shape.channels});
}

FafTracker::Search FafTracker::append_search(const Builder& builder,
                                             PerTarget<const ops::Window> windows) const {
  const FafNet::Maps maps =
      net_.append(builder, builder.crop(frames_, windows, rules_.crop_side, net_.pixels));
  const ops::Batch& batch = builder.batch;
  const ops::Map& map = maps.classifier.maps.high;
  const ops::SampleShape shape = state_.memory.shape;
  const int side = rules_.crop_side;
  Search search = {maps,
                   builder.allocate<ops::Half>(shape.elements()),
                   builder.allocate<float>(shape.cells()),
                   builder.allocate<float>(side * side),
                   {}};
  const auto normalised = builder.allocate<ops::Half>(map.elements());
  builder.plan.add("classify",
                   ops::Classify{.normalise = {.batch = batch, .in = map, .out = normalised},
                                 .project = {.batch = batch,
                                             .in = normalised,
                                             .projection = state_.projection(),
                                             .out = search.sample,
                                             .cells = shape.cells(),
                                             .channels = map.channels},
                                 .correlate = {.batch = batch,
                                               .shape = shape,
                                               .sample = search.sample,
                                               .filter = state_.filter,
                                               .scores = search.cell_scores}});
  search.found = append_peaks(builder, search);
  return search;
}

ops::Detections FafTracker::append_peaks(const Builder& builder, const Search& search) const {
  const auto size = scalars().field(&TargetState::size_in_crop);
  const auto peaks = builder.allocate<ops::Peak>(ops::kCandidates);
  const ops::Upsampling upsampling = {
      .basis = upsampling_basis_,
      .cells = rules_.sample_side(),
      .side = rules_.crop_side,
      .cell_scores = search.cell_scores,
      .wide = builder.allocate<float>(rules_.sample_side() * rules_.crop_side),
      .scores = search.scores};
  if (!rules_.associates()) {
    builder.plan.add("peaks", ops::FindPeaks{.batch = builder.batch,
                                             .scores = search.scores,
                                             .side = rules_.crop_side,
                                             .size = size,
                                             .peaks = peaks,
                                             .mask_factor = kMaskFactor,
                                             .upsampling = upsampling});
    return {peaks};
  }
  const auto boxes = builder.allocate<ops::Box>(ops::kCandidates);
  builder.plan.add("peaks", ops::FindCandidates{.batch = builder.batch,
                                                .cell_scores = search.cell_scores,
                                                .cells = rules_.sample_side(),
                                                .scores = search.scores,
                                                .side = rules_.crop_side,
                                                .size = size,
                                                .peaks = peaks,
                                                .boxes = boxes,
                                                .upsampling = upsampling});
  return {peaks, ops::kCandidates,
          net_.identity.append(builder, search.maps.backbone, boxes, ops::kCandidates)};
}

void FafTracker::append_frame(const Builder& builder) const {
  const Search search = append_search(builder, scalars().field(&TargetState::window));
  const auto proposals = builder.allocate<ops::Box>(parameters_.proposals);
  builder.plan.add("localise", ops::Localise{.batch = builder.batch,
                                             .rules = rules_,
                                             .state = scalars(),
                                             .frame = frames_,
                                             .found = search.found,
                                             .proposals = proposals});
  ops::Conclude conclude = conclusion(builder, search.found);
  append_refinement(when(builder, &TargetState::found),
                    {net_.iou, search.maps.backbone, state_.modulation, search.scores}, parameters_,
                    proposals, conclude);
  builder.plan.add("conclude", conclude);
  builder.plan.add(
      "store", ops::StoreSample{.batch = when(builder, &TargetState::store).batch,
                                .memory = state_.memory,
                                .sample = search.sample,
                                .sample_label = scalars().field(&TargetState::sample_label),
                                .newest_slot = scalars().field(&TargetState::newest_slot),
                                .label_sigma = rules_.label_sigma(),
                                .first_frame_slots =
                                    parameters_.first_frame_floor > 0 ? augmentation_.samples() : 0,
                                .first_frame_floor = parameters_.first_frame_floor});
  append_filter_update(when(builder, &TargetState::train), state_.memory, state_.filter,
                       parameters_);
}

}  // namespace faf::runtime
