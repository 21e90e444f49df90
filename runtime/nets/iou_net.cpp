#include "runtime/nets/iou_net.h"

namespace faf::runtime {
namespace {

using ops::Matrix;
using ops::PerTarget;

std::vector<float> diagonal(const std::vector<float>& values) {
  std::vector<float> matrix(values.size() * values.size());
  for (size_t i = 0; i < values.size(); ++i) matrix[i * values.size() + i] = values[i];
  return matrix;
}

ops::DenseLayer connected(ops::DenseLayer layer, PerTarget<const float> in, PerTarget<float> out) {
  layer.in = in;
  layer.out = out;
  return layer;
}

}  // namespace

IouNet::Level IouNet::load_level(const LayerLoader& loader, int stride, int bins) {
  const std::string level = std::to_string(stride);
  return {stride,
          bins,
          loader.conv("iou.reference" + level),
          loader.conv("iou.test" + level + "a"),
          loader.conv("iou.test" + level + "b"),
          loader.dense("iou.modulation" + level),
          loader.dense("iou.dense" + level)};
}

IouNet::IouNet(const LayerLoader& loader, const weights::Architecture& architecture,
               Backend& backend)
    : levels_{load_level(loader, 8, weights::kBins8), load_level(loader, 16, weights::kBins16)},
      summary8_(loader.dense("iou.summary8")),
      predictor_(loader.dense("iou.predictor")),
      one_(backend.upload(std::vector<float>{1})) {
  for (Level& level : levels_) {
    level.dense.out_pitch = predictor_.inputs;
    if (architecture.has_template) {
      level.template_gains =
          backend.upload(diagonal(loader.floats("iou.template" + std::to_string(level.stride))));
    }
  }
}

Levels<Activation> IouNet::append_test_maps(const Builder& builder, const Features& features,
                                            PerTarget<const ops::Box> focus) const {
  const auto branch = [&](const Level& level, const Activation& in) {
    const Activation first =
        builder.conv(level.test_a, in, {}, {focus, level.stride, level.test_b.kernel.size / 2});
    return builder.conv(level.test_b, first, {}, {focus, level.stride});
  };
  return {branch(levels_[0], features.at8), branch(levels_[1], features.at16)};
}

Levels<PerTarget<float>> IouNet::append_channel_factors(const Builder& builder,
                                                        const Features& features,
                                                        PerTarget<const ops::Box> box) const {
  const Activation map8 = builder.conv(levels_[0].reference, features.at8, {}, {box, 8});
  const Activation map16 = builder.conv(levels_[1].reference, features.at16, {}, {box, 16});
  const auto pooled8 = builder.allocate<float>(summary8_.inputs);
  const auto summary = builder.allocate<float>(levels_[0].modulation.inputs);
  builder.plan.add(
      "iou.reference_pool",
      ops::PrRoiPool{builder.batch,
                     box,
                     1,
                     {{map8.maps.high, 8, weights::kReferenceBins8, {}, pooled8, box},
                      {map16.maps.high, 16, 1, {}, summary + summary8_.outputs, box}}});
  builder.plan.add("iou.summary8",
                   ops::Dense{builder.batch, 1, {connected(summary8_, pooled8, summary), {}}});
  const Levels<PerTarget<float>> factors = {builder.allocate<float>(levels_[0].modulation.outputs),
                                            builder.allocate<float>(levels_[1].modulation.outputs)};
  builder.plan.add("iou.modulation",
                   ops::Dense{builder.batch,
                              1,
                              {connected(levels_[0].modulation, summary, factors[0]),
                               connected(levels_[1].modulation, summary, factors[1])}});
  return factors;
}

void IouNet::append_reference(const Builder& builder, const Features& features,
                              PerTarget<const ops::Box> box,
                              const Levels<PerTarget<float>>& modulation) const {
  const Levels<PerTarget<float>> factors = append_channel_factors(builder, features, box);
  const bool has_template = levels_[0].template_gains != nullptr;
  const Levels<Activation> maps =
      has_template ? append_test_maps(builder, features, box) : Levels<Activation>{};
  for (int i = 0; i < 2; ++i) {
    const Level& level = levels_[i];
    const int bins = level.bins * level.bins;
    const int channels = level.modulation.outputs;
    const Matrix ones = {{one_}, bins, 1, 0, 0};
    builder.plan.add("iou.repeat_factors",
                     ops::MatMul{builder.batch, ones, Matrix::row_major(factors[i], 1, channels),
                                 modulation[i]});
    if (!has_template) continue;
    const auto pooled = builder.allocate<float>(level.dense.inputs);
    builder.plan.add(
        "iou.template_pool",
        ops::PrRoiPool{builder.batch,
                       box,
                       1,
                       {{maps[i].maps.high, level.stride, level.bins, {}, pooled, box}, {}}});
    builder.plan.add("iou.add_template",
                     ops::MatMul{builder.batch, Matrix::row_major(pooled, bins, channels),
                                 Matrix::row_major({level.template_gains}, channels, channels),
                                 modulation[i], true});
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
      .pool = {batch, candidates.boxes, count, {}},
      .hidden = {batch, count, {}},
      .predict = {batch,
                  count,
                  {connected(predictor_, hidden, rows(predictor_.outputs)), {}},
                  false},
      .backward = {batch, count, {}, {}, {}},
      .climb =
          {batch, candidates.boxes, count, {}, builder.allocate<ops::Box>(count), ascent.length},
      .steps = ascent.steps,
      .predicts_before_last_step = ascent.predicts_before_last_step};
  for (int i = 0; i < 2; ++i) {
    const Level& level = levels_[i];
    const int first_hidden = i * levels_[0].dense.outputs;
    // The pooled values are spent once the hidden layer has read them. Their gradients replace
    // them.
    const auto pooled = rows(level.dense.inputs);
    op.pool.levels[i] = {maps[i].maps.high, level.stride, level.bins,
                         modulation[i],     pooled,       candidates.focus};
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
