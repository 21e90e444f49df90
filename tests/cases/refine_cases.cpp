#include <cmath>
#include <numeric>

#include "tests/cases/boxes.h"
#include "tests/cases/cases.h"

namespace faf::cases {
namespace {

constexpr int kPredictions = 9;
// CUDA rounds the pooled values and their gradients to halves.
constexpr double kTolerance = 3e-3;

struct RefineShape {
  int side, channels8, hidden, boxes, steps;
  float ascent = 0;  // A benchmark's boxes must stay where they are.
  bool predicts_before_last_step = false;
};

struct Layer {
  Layer(Rig& rig, int inputs, Values biases)
      : weights(rig.draw_values(static_cast<int>(biases.size()) * inputs, -0.3 / std::sqrt(inputs),
                                0.3 / std::sqrt(inputs))),
        bias(std::move(biases)) {}

  ops::DenseLayer device(Rig& rig, ops::PerTarget<const float> in, ops::PerTarget<float> out,
                         int pitch) const {
    const auto outputs = static_cast<int>(bias.size());
    return {rig.upload(weights),
            rig.upload(bias),
            static_cast<int>(weights.size()) / outputs,
            outputs,
            in,
            out,
            pitch};
  }

  Values operator()(const Values& in) const {
    Values out = bias;
    for (size_t i = 0; i < out.size(); ++i)
      out[i] += std::inner_product(in.begin(), in.end(), &weights[i * in.size()], 0.0);
    return out;
  }

  Values weights, bias;
};

// Far from zero, so that rounding turns no unit on or off.
Values decisive_biases(Rig& rig, int count) {
  Values biases = rig.draw_values(count, -0.5, 0.5);
  for (double& bias : biases) bias += bias < 0 ? -1.5 : 1.5;
  return biases;
}

struct Climbed {
  Values boxes, gradients, predictions;
};

struct Predictor {
  Climbed climb(const RefineShape& shape, const Array& boxes, int target) const {
    const Grid grids[] = {levels[0].seen(target), levels[1].seen(target)};
    const auto predict = [&](const Rect& box) {
      Values units;
      for (int i = 0; i < 2; ++i) {
        for (const double unit : hidden[i](levels[i].pool(grids[i], target, box)))
          units.push_back(std::max(unit, 0.0));
      }
      return last(units);
    };
    Climbed all;
    for (int index = 0; index < shape.boxes; ++index) {
      Rect box = box_at(boxes, target, index);
      Rect judged = box;
      Rect gradient = {};
      for (int step = 0; step < shape.steps; ++step) {
        judged = box;
        gradient = box_gradient(box, [&](const Rect& at) { return predict(at)[0]; });
        for (int i = 0; i < 4; ++i) box[i] += shape.ascent * judged[2 + i % 2] * gradient[i];
      }
      std::ranges::copy(box, back_inserter(all.boxes));
      std::ranges::copy(gradient, back_inserter(all.gradients));
      std::ranges::copy(predict(shape.predicts_before_last_step ? judged : box),
                        back_inserter(all.predictions));
    }
    return all;
  }

  std::vector<Level> levels;
  std::vector<Layer> hidden;
  Layer last;
};

void build_refine(Rig& rig, const RefineShape& shape) {
  const double middle = shape.side / 2.0;
  const Array boxes = boxes_near(rig, shape.boxes, {middle - 28, middle - 30, 56, 60}, 10);
  // It cuts off the edges of some boxes.
  const Array focus = boxes_near(rig, 1, {middle - 30, middle - 34, 62, 66}, 2);
  const Array gradients = rig.array(Array::kFloat, boxes.count);
  const Array predictions = rig.array(Array::kFloat, shape.boxes * kPredictions);
  const auto units = rig.builder().allocate<float>(2 * shape.hidden * shape.boxes);
  Predictor net = {{}, {}, {rig, 2 * shape.hidden, rig.draw_values(kPredictions, -0.1, 0.1)}};
  ops::RefineBoxes op = {
      .pool = {rig.batch, boxes.as<ops::Box>(), shape.boxes, {}},
      .hidden = {rig.batch, shape.boxes, {}},
      .predict = {rig.batch,
                  shape.boxes,
                  {net.last.device(rig, units, predictions.as<float>(), kPredictions), {}},
                  false},
      .backward = {rig.batch, shape.boxes, {}, {}, {}},
      .climb = {rig.batch,
                boxes.as<ops::Box>(),
                shape.boxes,
                {},
                gradients.as<ops::Box>(),
                shape.ascent},
      .steps = shape.steps,
      .predicts_before_last_step = shape.predicts_before_last_step};
  for (int i = 0; i < 2; ++i) {
    const int stride = 8 << i;
    const int bins = 5 - 2 * i;
    const int inputs = bins * bins * (shape.channels8 << i);
    const Level& level = net.levels.emplace_back(Level{
        rig.map(shape.side / stride, shape.side / stride, shape.channels8 << i, rig.uniform(-1, 2)),
        rig.array(Array::kFloat, inputs, rig.uniform(0, 2)),
        rig.array(Array::kFloat, shape.boxes * inputs), stride, bins, focus});
    op.pool.levels[i] = op.climb.levels[i] = level.device();
    op.hidden.layers[i] = op.backward.layers[i] =
        net.hidden.emplace_back(rig, inputs, decisive_biases(rig, shape.hidden))
            .device(rig, level.pooled.as<float>(), units + i * shape.hidden, 2 * shape.hidden);
    op.backward.out_gradients[i] = op.predict.layers[0].weights + i * shape.hidden;
    op.backward.in_gradients[i] = level.pooled.as<float>();
    rig.flops +=
        2.0 * (shape.steps + op.predicting_pass() + 1) * shape.boxes * inputs * shape.hidden;
    rig.bytes += 2.0 * inputs * shape.hidden;
  }
  rig.plan.add("refine", op);

  const auto expect = [&](const char* what, const Array& array, double tolerance,
                          Values Climbed::*part) {
    rig.expect(what, array, tolerance, [=](int t) { return net.climb(shape, boxes, t).*part; });
  };
  expect("boxes", boxes, kTolerance / 10, &Climbed::boxes);
  expect("predictions", predictions, kTolerance, &Climbed::predictions);
  if (shape.steps > 0) expect("gradients", gradients, 3 * kTolerance, &Climbed::gradients);
}

Case refine(const std::string& name, const RefineShape& shape, bool timed = false) {
  return {name, [shape](Rig& rig) { build_refine(rig, shape); }, timed};
}

}  // namespace

Cases refine_cases() {
  return {refine("iou/refinement, 1 step", {kCrop, 64, 128, 10, 1}, true),
          refine("iou/refinement, 5 steps", {kCrop, 64, 128, 10, 5}, true),
          refine("refinement that moves", {96, 16, 48, 3, 3, 20}),
          refine("refinement as ATOM ranks it", {96, 16, 16, 2, 2, 20, true}),
          refine("refinement without a step", {96, 16, 16, 2, 0}),
          refine("refinement of several groups of boxes", {96, 16, 16, 35, 1, 20}),
          refine("refinement with many hidden units", {96, 16, 144, 2, 1, 20})};
}

}  // namespace faf::cases
