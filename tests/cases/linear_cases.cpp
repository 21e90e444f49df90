#include <algorithm>

#include "tests/cases/cases.h"

namespace faf::cases {
namespace {

struct DenseShape {
  int rows;
  std::array<int, 2> inputs, outputs;
  bool relu = true;

  int pitch() const { return outputs[0] + outputs[1]; }
};

struct Layer {
  Layer(Rig& rig, const DenseShape& shape, int which, const Array& out)
      : first_column(which * shape.outputs[0]),
        weights(rig.draw_values(shape.outputs[which] * shape.inputs[which], -0.1, 0.1)),
        bias(rig.draw_values(shape.outputs[which], -1, 1)),
        in(rig.array(Array::kFloat, shape.rows * shape.inputs[which], rig.uniform(-1, 1))),
        device{rig.upload(weights),  rig.upload(bias), shape.inputs[which],
               shape.outputs[which], in.as<float>(),   out.as<float>() + first_column,
               shape.pitch()} {
    rig.flops += 2.0 * shape.rows * static_cast<double>(weights.size());
  }

  int first_column;
  Values weights, bias;
  Array in;
  ops::DenseLayer device;
};

std::vector<Layer> make_layers(Rig& rig, const DenseShape& shape, const Array& out) {
  std::vector<Layer> layers = {{rig, shape, 0, out}};
  if (shape.outputs[1] > 0) layers.emplace_back(rig, shape, 1, out);
  return layers;
}

void build_forward(Rig& rig, const DenseShape& shape) {
  const Array out = rig.array(Array::kFloat, shape.rows * shape.pitch());
  const std::vector<Layer> layers = make_layers(rig, shape, out);
  ops::Dense op = {rig.batch, shape.rows, {}, shape.relu};
  for (size_t i = 0; i < layers.size(); ++i) op.layers[i] = layers[i].device;
  rig.plan.add("dense", op);
  rig.expect("out", out, kFloatTolerance, [=](int target) {
    Values expected(out.count);
    for (const Layer& layer : layers) {
      const int outputs = layer.device.outputs;
      const Values sums =
          reference::multiply(layer.in.start[target], reference::transpose(layer.weights, outputs),
                              layer.device.inputs);
      for (int i = 0; i < std::ssize(sums); ++i) {
        const double value = sums[i] + layer.bias[i % outputs];
        expected[i / outputs * shape.pitch() + layer.first_column + i % outputs] =
            shape.relu ? std::max(value, 0.0) : value;
      }
    }
    return expected;
  });
}

void build_backward(Rig& rig, const DenseShape& shape) {
  const Array out = rig.array(Array::kFloat, shape.rows * shape.pitch(),
                              [&](int, int) { return std::max(rig.draw(-1, 1), 0.0); });
  const std::vector<Layer> layers = make_layers(rig, shape, out);
  ops::DenseBackward op = {rig.batch, shape.rows, {}, {}, {}};
  for (size_t which = 0; which < layers.size(); ++which) {
    const Layer& layer = layers[which];
    const int outputs = layer.device.outputs;
    const Values out_gradient = rig.draw_values(outputs, -1, 1);
    const Array in_gradient = rig.array(Array::kFloat, layer.in.count);
    op.layers[which] = layer.device;
    op.out_gradients[which] = rig.upload(out_gradient);
    op.in_gradients[which] = in_gradient.as<float>();
    rig.expect("layer " + std::to_string(which), in_gradient, kFloatTolerance, [=](int target) {
      Values passed;
      for (int i = 0; i < shape.rows * outputs; ++i) {
        const bool active =
            out.start[target][i / outputs * shape.pitch() + layer.first_column + i % outputs] > 0;
        passed.push_back(active ? out_gradient[i % outputs] : 0);
      }
      return reference::multiply(passed, layer.weights, outputs);
    });
  }
  rig.plan.add("dense_backward", op);
}

void build_transposed_product(Rig& rig) {
  constexpr int kRows = 83;
  constexpr int kDepth = 7;
  constexpr int kColumns = 48;
  const Array a = rig.array(Array::kFloat, kRows * kDepth, rig.uniform(-1, 1));
  const Array b = rig.array(Array::kFloat, kDepth * kColumns, rig.uniform(-1, 1));
  const Array c = rig.array(Array::kFloat, kRows * kColumns, rig.uniform(-1, 1));
  rig.plan.add(
      "product",
      ops::MatMul{rig.batch, ops::Matrix::row_major(a.as<float>(), kDepth, kRows).transposed(),
                  ops::Matrix::row_major(b.as<float>(), kColumns, kDepth).transposed(),
                  c.as<float>(), true});
  rig.expect("c", c, kFloatTolerance, [=](int t) {
    Values sum = reference::multiply(reference::transpose(a.start[t], kDepth),
                                     reference::transpose(b.start[t], kColumns), kDepth);
    std::ranges::transform(sum, c.start[t], sum.begin(), std::plus());
    return sum;
  });
}

void build_scale_shift(Rig& rig, bool with_input) {
  constexpr int kRows = 9;
  constexpr int kColumns = 48;
  const Array in = rig.array(Array::kFloat, kRows * kColumns, rig.uniform(-1, 1));
  const Values scales = rig.draw_values(kColumns, -2, 2);
  const Array shifts = rig.array(Array::kFloat, kColumns, rig.uniform(-1, 1));
  const Array out = rig.array(Array::kFloat, kRows * kColumns);
  rig.plan.add("scale", ops::ScaleShift{.batch = rig.batch,
                                        .rows = kRows,
                                        .columns = kColumns,
                                        .in = with_input ? in.as<float>() : ops::PerTarget<float>{},
                                        .scales = rig.upload(scales),
                                        .shifts = shifts.as<float>(),
                                        .out = out.as<float>()});
  rig.expect("out", out, kFloatTolerance, [=](int t) {
    return reference::scale_and_shift(with_input ? in.start[t] : Values(in.count), scales,
                                      shifts.start[t]);
  });
}

Case dense(const std::string& name, void (*build)(Rig&, const DenseShape&), const DenseShape& shape,
           bool timed = false) {
  return {"iou/" + name, [=](Rig& rig) { build(rig, shape); }, timed};
}

}  // namespace

Cases linear_cases() {
  const DenseShape hidden = {10, {1600, 1152}, {128, 128}};
  const DenseShape ragged = {13, {48, 528}, {7, 35}};
  return {dense("hidden layers", build_forward, hidden, true),
          dense("predictor layer", build_forward, {10, {256, 0}, {9, 0}, false}, true),
          dense("hidden layers, backward", build_backward, hidden, true),
          dense("ragged layers", build_forward, ragged),
          dense("ragged layers, backward", build_backward, ragged),
          dense("one output", build_forward, {1, {16, 0}, {1, 0}, false}),
          {"matrix product, transposed and accumulated", build_transposed_product},
          {"scale and shift", [](Rig& rig) { build_scale_shift(rig, true); }},
          {"shift alone", [](Rig& rig) { build_scale_shift(rig, false); }}};
}

}  // namespace faf::cases
