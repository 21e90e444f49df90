#include "runtime/trackers/histogram/histogram_tracker.h"

namespace faf::runtime {
namespace {

using ops::PerTarget;
using ops::TargetState;

constexpr int kScalarBytes = ops::ceil_div(sizeof(TargetState), kAlignment) * kAlignment;

PerTarget<float> template_in(PerTarget<std::byte> blocks) {
  return {reinterpret_cast<float*>(blocks.first + kScalarBytes), blocks.stride_bytes};
}

ops::TargetRules rules_for(const HistogramNet& net, const Parameters& parameters) {
  ops::TargetRules rules = rules_with(parameters);
  rules.cell_side = static_cast<int>(ops::TapGrid::kCellPixels);
  rules.unsearched_pixels = net.unsearched_pixels();
  rules.focus_margin = 0.1F;
  // These two adjust FAF's refined box.
  rules.size_gain = 1;
  rules.peak_share = 0;
  return rules;
}

}  // namespace

HistogramTracker::HistogramTracker(HistogramNet net, Backend& backend, const Parameters& parameters,
                                   int slots)
    : Algorithm(backend, parameters, rules_for(net, parameters), slots,
                parameters.scale_crops ? parameters.scale_step : 1),
      net_(std::move(net)),
      grid_(net_.grid(parameters.crop_side)),
      state_(allocate_blocks(slots)) {
  MapPool pool(backend);
  Plan first_frame;
  const Builder builder = {first_frame, backend, pool, {}};
  const PerTarget<std::byte> staging = allocate_blocks(1);
  const PerTarget<TargetState> target = scalars_in(staging);
  const auto roots = append_roots(builder, target.field(&TargetState::window), 1);
  first_frame.add("template", ops::BlendTemplate{.batch = builder.batch,
                                                 .grid = grid_,
                                                 .roots = roots,
                                                 .box = target.field(&TargetState::seen),
                                                 .weights = net_.weights(),
                                                 .rate = 1,
                                                 .weighted_template = template_in(staging)});
  first_frame.add(
      "begin",
      ops::Begin{.batch = builder.batch, .rules = rules_, .state = target, .frame = frames_});
  compile(first_frame, staging, state_, std::move(pool));
}

PerTarget<std::byte> HistogramTracker::allocate_blocks(int count) const {
  return backend_.allocate_each<std::byte>(
      count, kScalarBytes + sizeof(float) * grid_.shape.filter_elements());
}

std::vector<LearnedArray> HistogramTracker::learned_arrays() const {
  return {{"template",
           weights::Tensor::Type::kF32,
           {ops::kFilterSide, ops::kFilterSide, grid_.shape.channels},
           kScalarBytes}};
}

void HistogramTracker::prepare_first_frame(const Image& image, TargetState& target) {
  read_first_frame(image, sampled(target.window.first, image));
}

PerTarget<ops::Half> HistogramTracker::append_roots(const Builder& builder,
                                                    PerTarget<const ops::Window> windows,
                                                    float zoom) const {
  return net_.append(builder,
                     builder.crop(frames_, windows, rules_.crop_side, net_.pixels(), zoom));
}

HistogramTracker::Search HistogramTracker::append_search(const Builder& builder,
                                                         PerTarget<const ops::Window> windows,
                                                         int crops, float window_influence) const {
  const ops::SampleShape shape = grid_.shape;
  Search search = {{.batch = builder.batch,
                    .grid = grid_,
                    .crop_count = crops,
                    .responses = {},
                    .size = scalars().field(&TargetState::size_in_crop),
                    .gain = net_.gain(),
                    .bias = net_.bias(),
                    .scale_step = parameters_.scale_step,
                    .scale_penalty = parameters_.scale_penalty,
                    .window_influence = window_influence,
                    .sharpness = parameters_.sharpness,
                    .aspect_share = parameters_.aspect_share,
                    .peaks = builder.allocate<ops::Peak>(2),
                    .box = builder.allocate<ops::Box>()},
                   {}};
  for (int crop = 0; crop < crops; ++crop) {
    const auto roots = append_roots(builder, windows, search.match.zoom(crop));
    const auto responses = builder.allocate<float>(ops::Resemble::response_count(shape.side));
    builder.plan.add("resemble", ops::Resemble{.batch = builder.batch,
                                               .shape = shape,
                                               .roots = roots,
                                               .weighted_template = template_in(state_),
                                               .responses = responses});
    search.match.responses[crop] = responses;
    if (crop == crops / 2) search.roots = roots;
  }
  builder.plan.add("match", search.match);
  return search;
}

void HistogramTracker::append_frame(const Builder& builder) const {
  const ops::Batch& batch = builder.batch;
  const Search search =
      append_search(builder, scalars().field(&TargetState::window), parameters_.scale_crops ? 3 : 1,
                    parameters_.window_influence);
  builder.plan.add("localise", ops::Localise{.batch = batch,
                                             .rules = rules_,
                                             .state = scalars(),
                                             .frame = frames_,
                                             .found = {search.match.peaks}});
  builder.plan.add("conclude", ops::Conclude{.batch = batch,
                                             .rules = rules_,
                                             .state = scalars(),
                                             .frame = frames_,
                                             .refined = search.match.box,
                                             .report = reports_});
  builder.plan.add("template", ops::BlendTemplate{.batch = when(builder, &TargetState::store).batch,
                                                  .grid = grid_,
                                                  .roots = search.roots,
                                                  .box = scalars().field(&TargetState::seen),
                                                  .weights = net_.weights(),
                                                  .rate = parameters_.learning_rate,
                                                  .weighted_template = template_in(state_)});
}

}  // namespace faf::runtime
