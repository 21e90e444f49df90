#include "runtime/trackers/histogram/histogram_tracker.h"

#include "runtime/arguments.h"
#include "runtime/trackers/refinement.h"

namespace faf::runtime {
namespace {

using ops::PerTarget;
using ops::TargetState;

constexpr int kPeaks = 2;
constexpr int kScalarBytes = ops::ceil_div(sizeof(TargetState), kAlignment) * kAlignment;

PerTarget<float> floats_in(PerTarget<std::byte> blocks, size_t offset) {
  return {reinterpret_cast<float*>(blocks.first + offset), blocks.stride_bytes};
}

PerTarget<float> template_in(PerTarget<std::byte> blocks) {
  return floats_in(blocks, kScalarBytes);
}

const IouNet* predictor_for(const HistogramNet& net, const Parameters& parameters) {
  if (!parameters.refines_box) return nullptr;
  if (net.iou() == nullptr) reject("refines_box is 1, but this model has no IoU predictor");
  return net.iou();
}

ops::TargetRules rules_for(const HistogramNet& net, const Parameters& parameters) {
  ops::TargetRules rules = rules_with(parameters);
  rules.cell_side = static_cast<int>(ops::TapGrid::kCellPixels);
  rules.unsearched_pixels = net.unsearched_pixels();
  rules.focus_margin = parameters.refines_box ? climbing_margin(parameters) : 0.1F;
  return rules;
}

}  // namespace

HistogramTracker::HistogramTracker(HistogramNet net, Backend& backend, const Parameters& parameters,
                                   int slots)
    : Algorithm(backend, parameters, rules_for(net, parameters), slots,
                parameters.scale_crops ? parameters.scale_step : 1),
      net_(std::move(net)),
      predictor_(predictor_for(net_, parameters)),
      grid_(net_.grid(parameters.crop_side)),
      state_(allocate_blocks(slots)) {
  MapPool pool(backend);
  Plan first_frame;
  const Builder builder = {first_frame, backend, pool, {}};
  const PerTarget<std::byte> staging = allocate_blocks(1);
  const PerTarget<TargetState> target = scalars_in(staging);
  const HistogramNet::Maps maps = append_maps(builder, target.field(&TargetState::window), 1);
  const auto box = target.field(&TargetState::seen);
  if (predictor_) predictor_->append_reference(builder, maps.features, box, modulation_in(staging));
  first_frame.add("template", ops::BlendTemplate{.batch = builder.batch,
                                                 .grid = grid_,
                                                 .roots = maps.roots,
                                                 .box = box,
                                                 .weights = net_.weights(),
                                                 .rate = 1,
                                                 .weighted_template = template_in(staging)});
  first_frame.add("begin",
                  ops::Begin{.batch = builder.batch,
                             .rules = rules_,
                             .state = target,
                             .frame = frames_,
                             .embedding = net_.identity().append(builder, maps.features, box, 1)});
  compile(first_frame, staging, state_, std::move(pool));
}

std::array<size_t, 3> HistogramTracker::modulation_offsets() const {
  const Levels<int> sizes = predictor_ ? predictor_->modulation_sizes() : Levels<int>{};
  const size_t shallow = kScalarBytes + sizeof(float) * grid_.shape.filter_elements();
  const size_t deep = shallow + sizeof(float) * sizes[kShallow];
  return {shallow, deep, deep + sizeof(float) * sizes[kDeep]};
}

Levels<PerTarget<float>> HistogramTracker::modulation_in(PerTarget<std::byte> blocks) const {
  const auto offsets = modulation_offsets();
  return {floats_in(blocks, offsets[kShallow]), floats_in(blocks, offsets[kDeep])};
}

PerTarget<std::byte> HistogramTracker::allocate_blocks(int count) const {
  return backend_.allocate_each<std::byte>(count, modulation_offsets().back());
}

std::vector<LearnedArray> HistogramTracker::learned_arrays() const {
  const auto offsets = modulation_offsets();
  std::vector<LearnedArray> arrays;
  if (predictor_) arrays = modulation_arrays(*predictor_, {offsets[kShallow], offsets[kDeep]});
  arrays.push_back({"template",
                    weights::Tensor::Type::kF32,
                    {ops::kFilterSide, ops::kFilterSide, grid_.shape.channels},
                    kScalarBytes});
  return arrays;
}

void HistogramTracker::prepare_first_frame(const Image& image, TargetState& target) {
  read_first_frame(image, sampled(target.window.first, image));
}

HistogramNet::Maps HistogramTracker::append_maps(const Builder& builder,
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
                    .peaks = builder.allocate<ops::Peak>(kPeaks),
                    .box = builder.allocate<ops::Box>(),
                    .candidates = builder.allocate<ops::Box>(kPeaks)},
                   {},
                   {}};
  for (int crop = 0; crop < crops; ++crop) {
    const HistogramNet::Maps maps = append_maps(builder, windows, search.match.zoom(crop));
    const auto responses = builder.allocate<float>(ops::Resemble::response_count(shape.side));
    builder.plan.add("resemble", ops::Resemble{.batch = builder.batch,
                                               .shape = shape,
                                               .roots = maps.roots,
                                               .weighted_template = template_in(state_),
                                               .responses = responses});
    search.match.responses[crop] = responses;
    if (crop == crops / 2) search.maps = maps;
  }
  builder.plan.add("match", search.match);
  search.found = {search.match.peaks, kPeaks};
  if (rules_.associates()) {
    search.found.embeddings =
        net_.identity().append(builder, search.maps.features, search.match.candidates, kPeaks);
  }
  return search;
}

void HistogramTracker::append_frame(const Builder& builder) const {
  const Search search =
      append_search(builder, scalars().field(&TargetState::window), parameters_.scale_crops ? 3 : 1,
                    parameters_.window_influence);
  const auto proposals =
      predictor_ ? builder.allocate<ops::Box>(parameters_.proposals) : PerTarget<ops::Box>{};
  builder.plan.add("localise", ops::Localise{.batch = builder.batch,
                                             .rules = rules_,
                                             .state = scalars(),
                                             .frame = frames_,
                                             .found = search.found,
                                             .proposals = proposals});
  ops::Conclude conclude = conclusion(builder, search.found);
  conclude.refined = search.match.box;
  if (predictor_) {
    append_refinement(when(builder, &TargetState::found),
                      {*predictor_, search.maps.features, modulation_in(state_)}, parameters_,
                      proposals, conclude);
  }
  builder.plan.add("conclude", conclude);
  builder.plan.add("template", ops::BlendTemplate{.batch = when(builder, &TargetState::store).batch,
                                                  .grid = grid_,
                                                  .roots = search.maps.roots,
                                                  .box = scalars().field(&TargetState::seen),
                                                  .weights = net_.weights(),
                                                  .rate = parameters_.learning_rate,
                                                  .weighted_template = template_in(state_)});
}

}  // namespace faf::runtime
