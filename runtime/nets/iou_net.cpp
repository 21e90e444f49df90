#include "runtime/nets/iou_net.h"

namespace faf::runtime {
namespace {

using ops::PerTarget;

// The side of the grid that a box is pooled to.
constexpr Levels<int> kReferenceBins = {3, 1};
constexpr Levels<int> kTestBins = {5, 3};

ops::DenseLayer connected(ops::DenseLayer layer, PerTarget<const float> in, PerTarget<float> out) {
  layer.in = in;
  layer.out = out;
  return layer;
}

}  // namespace

IouNet::IouNet(const LayerLoader& loader, const Levels<FeatureLevel>& features) {
  const weights::ModelFile& model = loader.model();
  // Widths and tensors are named by their level's stride.
  const auto width = [&](const char* part, Depth depth) {
    return model.width(faf::format("{}{}", part, features[depth].stride));
  };
  const auto name = [&](const char* part, Depth depth) {
    return faf::format("iou.{}{}", part, features[depth].stride);
  };
  const int hidden = model.width("hidden");
  summary_ = loader.dense(
      name("summary", kShallow),
      kReferenceBins[kShallow] * kReferenceBins[kShallow] * width("reference", kShallow),
      width("test", kShallow));
  predictor_ = loader.dense("iou.predictor", 2 * hidden,
                            model.field<bool>("gaussians") ? ops::kGaussianPredictions : 1);
  for (const Depth depth : {kShallow, kDeep}) {
    const Channels in = features[depth].channels;
    const int channels = width("test", depth);
    const int bins = kTestBins[depth];
    Level& level = levels_[depth];
    level = {.stride = features[depth].stride,
             .bins = bins,
             .reference = loader.conv({name("reference", depth), in, {width("reference", depth)}}),
             .test_a = loader.conv({name("test", depth) + 'a', in, {channels}}),
             .test_b = loader.conv({name("test", depth) + 'b', {channels}, {channels}}),
             .modulation = loader.dense(name("modulation", depth),
                                        summary_.outputs + width("reference", kDeep), channels),
             .dense = loader.dense(name("dense", depth), bins * bins * channels, hidden)};
    level.dense.out_pitch = predictor_.inputs;
    if (model.field<bool>("template"))
      level.template_gains = loader.vector(name("template", depth), channels);
  }
}

std::string IouNet::description() const {
  return faf::format("IoU maps of {} and {} channels", levels_[kShallow].test_b.out.high,
                     levels_[kDeep].test_b.out.high);
}

Levels<Activation> IouNet::append_test_maps(const Builder& builder, const Features& features,
                                            PerTarget<const ops::Box> focus) const {
  // The levels take turns, so that a GPU can run both in one launch.
  Levels<Activation> first;
  for (const Depth depth : {kShallow, kDeep}) {
    const Level& level = levels_[depth];
    first[depth] = builder.conv(level.test_a, features[depth], {},
                                {focus, level.stride, level.test_b.kernel.size / 2});
  }
  const auto second = [&](Depth depth) {
    return builder.conv(levels_[depth].test_b, first[depth], {}, {focus, levels_[depth].stride});
  };
  return {second(kShallow), second(kDeep)};
}

Levels<PerTarget<float>> IouNet::append_channel_factors(const Builder& builder,
                                                        const Features& features,
                                                        PerTarget<const ops::Box> box) const {
  const auto pooled = builder.allocate<float>(summary_.inputs);
  const auto summary = builder.allocate<float>(levels_[kShallow].modulation.inputs);
  const Levels<PerTarget<float>> pooled_to = {pooled, summary + summary_.outputs};
  ops::PrRoiPool pool = {.batch = builder.batch, .boxes = box, .box_count = 1, .levels = {}};
  ops::Dense modulate = {.batch = builder.batch, .rows = 1, .layers = {}};
  Levels<Activation> maps;
  for (const Depth depth : {kShallow, kDeep}) {
    const Level& level = levels_[depth];
    maps[depth] = builder.conv(level.reference, features[depth], {}, {box, level.stride});
    pool.levels[depth] = {.map = maps[depth].maps.high,
                          .stride = level.stride,
                          .bins = kReferenceBins[depth],
                          .pooled = pooled_to[depth],
                          .focus = box};
    modulate.layers[depth] =
        connected(level.modulation, summary, builder.allocate<float>(level.modulation.outputs));
  }
  builder.plan.add("iou.reference_pool", pool);
  builder.plan.add("iou.summary", ops::Dense{.batch = builder.batch,
                                             .rows = 1,
                                             .layers = {connected(summary_, pooled, summary)}});
  builder.plan.add("iou.modulation", modulate);
  return {modulate.layers[kShallow].out, modulate.layers[kDeep].out};
}

void IouNet::append_reference(const Builder& builder, const Features& features,
                              PerTarget<const ops::Box> box,
                              const Levels<PerTarget<float>>& modulation) const {
  const Levels<PerTarget<float>> factors = append_channel_factors(builder, features, box);
  const bool has_template = levels_[kShallow].template_gains != nullptr;
  const Levels<Activation> maps =
      has_template ? append_test_maps(builder, features, box) : Levels<Activation>{};
  for (int i = 0; i < 2; ++i) {
    const Level& level = levels_[i];
    const auto pooled =
        has_template ? builder.allocate<float>(level.dense.inputs) : PerTarget<float>{};
    if (has_template) {
      const ops::PoolLevel pool = {.map = maps[i].maps.high,
                                   .stride = level.stride,
                                   .bins = level.bins,
                                   .pooled = pooled,
                                   .focus = box};
      builder.plan.add(
          "iou.template_pool",
          ops::PrRoiPool{.batch = builder.batch, .boxes = box, .box_count = 1, .levels = {pool}});
    }
    builder.plan.add("iou.template", ops::ScaleShift{.batch = builder.batch,
                                                     .rows = level.bins * level.bins,
                                                     .columns = level.modulation.outputs,
                                                     .in = pooled,
                                                     .scales = level.template_gains,
                                                     .shifts = factors[i],
                                                     .out = modulation[i]});
  }
}

ops::RefineBoxes IouNet::append_test(const Builder& builder, const Features& features,
                                     const Levels<PerTarget<float>>& modulation,
                                     const Candidates& candidates, const Ascent& ascent) const {
  const ops::Batch& batch = builder.batch;
  const int count = candidates.count;
  const auto rows = [&](int width) {
    return builder.allocate<float>(static_cast<size_t>(count) * width);
  };
  const Levels<Activation> maps = append_test_maps(builder, features, candidates.focus);
  const auto hidden = rows(predictor_.inputs);
  ops::RefineBoxes op = {
      .pool = {.batch = batch, .boxes = candidates.boxes, .box_count = count, .levels = {}},
      .hidden = {.batch = batch, .rows = count, .layers = {}},
      .predict = {.batch = batch,
                  .rows = count,
                  .layers = {connected(predictor_, hidden, rows(predictor_.outputs))},
                  .relu = false},
      .backward =
          {.batch = batch, .rows = count, .layers = {}, .out_gradients = {}, .in_gradients = {}},
      .climb = {.batch = batch,
                .boxes = candidates.boxes,
                .box_count = count,
                .levels = {},
                .gradients = builder.allocate<ops::Box>(count),
                .ascent = ascent.length},
      .steps = ascent.steps,
      .predicts_before_last_step = ascent.predicts_before_last_step};
  for (int i = 0; i < 2; ++i) {
    const Level& level = levels_[i];
    const int first_hidden = i * levels_[kShallow].dense.outputs;
    // Once the hidden layer has read the pooled values, their gradients replace them.
    const auto pooled = rows(level.dense.inputs);
    op.pool.levels[i] = {.map = maps[i].maps.high,
                         .stride = level.stride,
                         .bins = level.bins,
                         .factors = modulation[i],
                         .pooled = pooled,
                         .focus = candidates.focus};
    op.hidden.layers[i] = connected(level.dense, pooled, hidden + first_hidden);
    op.backward.layers[i] = op.hidden.layers[i];
    // The predictor's first row gives the IoU.
    op.backward.out_gradients[i] = predictor_.weights + first_hidden;
    op.backward.in_gradients[i] = pooled;
    op.climb.levels[i] = op.pool.levels[i];
  }
  builder.plan.add("iou.refine", op);
  return op;
}

}  // namespace faf::runtime
