#include "runtime/trackers/faf/faf_tracker.h"

#include <algorithm>

#include "kernels/score/upsample.h"
#include "runtime/trackers/faf/learning.h"

namespace faf::runtime {
namespace {

using ops::PerTarget;
using ops::TargetState;

// Generous: an edge seldom climbs by this share of the target in one step.
constexpr float kClimbPerStep = 0.1F;

ops::TargetRules rules_from(const Parameters& p) {
  return {.crop_side = p.crop_side,
          .cell_side = kFeatureStride,
          .search_factor = p.search_factor,
          .not_found_score = p.not_found_score,
          .distractor_ratio = p.distractor_ratio,
          .hard_negative_ratio = p.hard_negative_ratio,
          .displacement_limit = p.displacement_limit,
          .learning_rate = p.learning_rate,
          .hard_negative_rate = p.hard_negative_rate,
          .store_interval = p.store_interval,
          .train_interval = p.train_interval,
          .proposals = p.proposals,
          .focus_margin = kClimbPerStep * p.ascent_length * static_cast<float>(p.ascent_steps),
          .size_rate = p.size_rate};
}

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
    : backend_(backend),
      architecture_(model.architecture()),
      parameters_(parameters),
      rules_(rules_from(parameters)),
      backbone_(LayerLoader(model, backend)),
      iou_net_(LayerLoader(model, backend), architecture_, backend),
      random_{ops::Random{seed}.next()},
      augmentation_(parameters, rules_),
      staging_(backend, 1, state_sizes(), augmentation_.samples()),
      state_(backend, slots, state_sizes(), parameters.memory_slots),
      initial_classifier_(backend.upload(draw_initial_classifier(random_))),
      inputs_{backend.allocate_each<ops::Window>(augmentation_.crops()),
              backend.allocate_each<ops::Vec2>(augmentation_.crops()),
              backend.allocate_each<ops::Box>(1)},
      videos_(slots),
      glances_(slots),
      host_frames_(slots),
      frames_(backend.allocate_each<ops::Frame>(slots)),
      reports_(ops::packed(reinterpret_cast<ops::Report*>(
                               backend.allocate_visible_bytes(slots * sizeof(ops::Report))),
                           1)) {
  const std::vector<float> equal_weights(augmentation_.samples(),
                                         1.0F / static_cast<float>(augmentation_.samples()));
  backend.copy(staging_.memory.weights[0], equal_weights.data(), equal_weights.size());
  backend.wait();

  MapPool pool(backend);
  Plan first_frame;
  Plan frame;
  append_first_frame({first_frame, backend, pool, {}});
  append_frame({frame, backend, pool, {slots, state_.scalars.field(&TargetState::active)}});
  first_frame_program_ = backend.compile(first_frame);
  frame_program_ = backend.compile(frame);
}

FafState::Sizes FafTracker::state_sizes() const {
  return {rules_.sample_side(), parameters_.memory_slots, iou_net_.modulation_sizes()};
}

void FafTracker::start(int slot, int video, const Image& image, ops::Vec2 centre, ops::Vec2 size) {
  TargetState target = new_target(centre, size, rules_);
  target.random = random_;
  augmentation_.draw(target, target.random);
  const ops::Box box = box_in_crop(target, rules_);

  Glance glance;
  for (const ops::Window& window : augmentation_.windows()) {
    for (const ops::Affine& crop : {window.first, window.second})
      glance.region = joined(glance.region, sampled_region(crop, rules_.crop_side, image.frame));
  }
  backend_.reach({&image, 1}, {&glance, 1}, {host_frames_.data(), 1});

  backend_.copy(frames_[0], host_frames_.data());
  backend_.copy(inputs_.windows[0], augmentation_.windows().data(), augmentation_.crops());
  backend_.copy(inputs_.blurs[0], augmentation_.blurs().data(), augmentation_.crops());
  backend_.copy(inputs_.box[0], &box);
  backend_.copy(staging_.scalars[0], &target);
  backend_.copy(staging_.filter[0], initial_classifier_, kFilterSize + kProjectionSize);
  backend_.copy(staging_.memory.labels[0], augmentation_.labels().data(),
                augmentation_.labels().size());
  first_frame_program_();
  backend_.copy(state_.block[slot], staging_.block[0], staging_.block.stride_bytes);
  backend_.wait();
  reports_[slot]->next_crop = target.window.first;
  videos_[slot] = video;
}

void FafTracker::stop(int slot) {
  const TargetState closed = {};
  backend_.copy(state_.scalars[slot], &closed);
  backend_.wait();
  videos_[slot].reset();
}

std::vector<std::byte> FafTracker::save(int slot) const {
  std::vector<std::byte> saved(state_.block.stride_bytes);
  backend_.download(saved.data(), state_.block[slot], saved.size());
  return saved;
}

void FafTracker::restore(int slot, int video, std::span<const std::byte> saved) {
  ops::require(std::ssize(saved) == state_.block.stride_bytes, "restore",
               "the state has another size");
  backend_.copy(state_.block[slot], saved.data(), saved.size());
  TargetState target = {};
  backend_.download(&target, state_.scalars[slot]);
  reports_[slot]->next_crop = target.window.first;
  videos_[slot] = video;
}

void FafTracker::step(std::span<const Image> images) {
  for (int slot = 0; slot < std::ssize(videos_); ++slot) {
    const std::optional<int> video = videos_[slot];
    glances_[slot] = video ? Glance{*video, sampled_region(reports_[slot]->next_crop,
                                                           rules_.crop_side, images[*video].frame)}
                           : Glance{};
  }
  backend_.reach(images, glances_, host_frames_);
  backend_.copy(frames_[0], host_frames_.data(), host_frames_.size());
  frame_program_();
}

std::span<const ops::Report> FafTracker::reports() {
  backend_.wait();
  return {reports_[0], videos_.size()};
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
    iou_net_.append_reference(builder, features, inputs_.box, staging_.modulation);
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
                                             const Features& features) const {
  Plan& plan = builder.plan;
  const ops::Batch& batch = builder.batch;
  const ops::Map& map = features.at16.maps.high;
  const ops::SampleShape shape = state_.memory.shape;
  const int side = rules_.crop_side;
  const Search search = {builder.allocate<ops::Half>(shape.elements()),
                         builder.allocate<float>(side * side),
                         builder.allocate<ops::Box>(parameters_.proposals)};
  const auto normalised = builder.allocate<ops::Half>(map.elements());
  const auto raw_scores = builder.allocate<float>(shape.cells());
  const auto peaks = builder.allocate<ops::Peaks>();
  const auto basis = ops::Matrix::row_major(
      {backend_.upload(ops::upsampling_basis(shape.side, side, parameters_.hann_window))},
      shape.side, side);

  plan.add("normalise", ops::NormaliseFeatures{batch, map, normalised});
  plan.add("project", ops::Project{batch, normalised, state_.projection(), search.sample,
                                   shape.cells(), map.channels});
  plan.add("correlate", ops::Correlate{batch, shape, search.sample, state_.filter, raw_scores});
  for (const ops::MatMul& product : upsample_scores(
           batch, basis, raw_scores, builder.allocate<float>(shape.side * side), search.scores)) {
    plan.add("upsample", product);
  }
  plan.add("peaks", ops::FindPeaks{batch, search.scores, side,
                                   state_.scalars.field(&TargetState::mask_size), peaks});
  plan.add("localise",
           ops::Localise{batch, rules_, state_.scalars, frames_, peaks, search.proposals});
  return search;
}

PerTarget<ops::Box> FafTracker::append_refinement(const Builder& builder, const Features& features,
                                                  const Search& search) const {
  Plan& plan = builder.plan;
  const ops::RefineBoxes refine = iou_net_.append_test(
      builder, features, state_.modulation,
      {search.proposals, parameters_.proposals, state_.scalars.field(&TargetState::focus)},
      {parameters_.ascent_steps, parameters_.ascent_length, !parameters_.voting});
  const auto winner = builder.allocate<ops::Box>();
  const ops::DenseLayer& predictor = refine.predict.layers[0];
  plan.add("vote",
           ops::VoteBoxes{builder.batch, search.proposals, parameters_.proposals, predictor.out,
                          predictor.outputs, voting_rule(parameters_, architecture_), search.scores,
                          rules_.crop_side, state_.scalars.field(&TargetState::peak_score),
                          state_.scalars.field(&TargetState::max_aspect), winner});
  return winner;
}

void FafTracker::append_frame(const Builder& builder) const {
  const auto when = [&](int TargetState::*gate) {
    return builder.with({builder.batch.size, state_.scalars.field(gate)});
  };
  const Features features =
      backbone_.append(builder, builder.crop(frames_, state_.scalars.field(&TargetState::window),
                                             rules_.crop_side, architecture_));
  const Search search = append_search(builder, features);
  const PerTarget<ops::Box> refined =
      append_refinement(when(&TargetState::found), features, search);
  builder.plan.add(
      "conclude", ops::Conclude{builder.batch, rules_, state_.scalars, frames_, refined, reports_});
  builder.plan.add(
      "store", ops::StoreSample{.batch = when(&TargetState::store).batch,
                                .memory = state_.memory,
                                .sample = search.sample,
                                .lesson = state_.scalars.field(&TargetState::lesson),
                                .newest_slot = state_.scalars.field(&TargetState::newest_slot),
                                .label_sigma = rules_.label_sigma(),
                                .first_frame_slots =
                                    parameters_.first_frame_floor > 0 ? augmentation_.samples() : 0,
                                .first_frame_floor = parameters_.first_frame_floor});
  append_filter_update(when(&TargetState::train), state_.memory, state_.filter, parameters_);
}

}  // namespace faf::runtime
