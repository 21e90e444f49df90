// Both directions run their vectors along a weight row, so one copy of the weights serves them.
#include "kernels/linear/dense.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/linear/dense_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/gemm-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

constexpr int kRows = 5;  // Divides the tracker's ten boxes.
constexpr int kOutputs = kTileRows > 6 ? 4 : 2;
constexpr int kTaskOutputs = 32;
constexpr int kTaskInputs = 384;

void forward_tile(const Dense& op, const DenseLayer& layer, int target, int row, int output) {
  const float* in[kRows];
  const float* weights[kOutputs];
  Floats sums[kRows][kOutputs];
  FAF_UNROLL
  for (int o = 0; o < kOutputs; ++o) {
    weights[o] = layer.weights + std::min(output + o, layer.outputs - 1) * layer.inputs;
  }
  FAF_UNROLL
  for (int r = 0; r < kRows; ++r) {
    in[r] = layer.in[target] + std::min(row + r, op.rows - 1) * layer.inputs;
    FAF_UNROLL
    for (int o = 0; o < kOutputs; ++o) sums[r][o] = splat(0);
  }
  for (std::ptrdiff_t i = 0; i < layer.inputs; i += kLanes) {
    FAF_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Floats x = load(in[r] + i);
      FAF_UNROLL
      for (int o = 0; o < kOutputs; ++o)
        sums[r][o] = hn::MulAdd(x, load(weights[o] + i), sums[r][o]);
    }
  }
  FAF_UNROLL
  for (int r = 0; r < kRows; ++r) {
    FAF_UNROLL
    for (int o = 0; o < kOutputs; ++o) {
      if (row + r >= op.rows || output + o >= layer.outputs) continue;
      const float value = sum_lanes(sums[r][o]) + layer.bias[output + o];
      layer.out[target][(row + r) * layer.out_pitch + output + o] =
          op.relu && value < 0 ? 0 : value;
    }
  }
}

void backward_columns(const DenseBackward& op, int which, int target, int first,
                      cpu::Scratch scratch) {
  const DenseLayer& layer = op.layers[which];
  auto* const slopes = scratch.take<float>(op.rows * layer.outputs);
  for (int row = 0; row < op.rows; ++row) {
    const float* const out = layer.out[target] + row * layer.out_pitch;
    for (int o = 0; o < layer.outputs; ++o) {
      slopes[row * layer.outputs + o] = static_cast<float>(out[o] > 0) * op.out_gradients[which][o];
    }
  }
  gemm<kRows>({slopes, layer.outputs, 1, layer.weights, op.in_gradients[which][target], op.rows,
               layer.inputs, layer.outputs},
              first, std::min(first + kTaskInputs, layer.inputs));
}

}  // namespace

void run_dense(const Dense& op, cpu::Context& context) {
  const int first_tasks = ceil_div(op.layers[0].outputs, kTaskOutputs);
  const int tasks = first_tasks + ceil_div(op.layers[1].outputs, kTaskOutputs);
  context.for_each(op.batch, tasks, [&](int target, int task, cpu::Scratch) {
    const auto [which, index] = LayerTask(task, first_tasks);
    const DenseLayer& layer = op.layers[which];
    const int first = index * kTaskOutputs;
    for (int output = first; output < std::min(first + kTaskOutputs, layer.outputs);
         output += kOutputs) {
      for (int row = 0; row < op.rows; row += kRows) forward_tile(op, layer, target, row, output);
    }
  });
}

void run_dense_backward(const DenseBackward& op, cpu::Context& context) {
  const int first_tasks = ceil_div(op.layers[0].inputs, kTaskInputs);
  const int tasks = first_tasks + ceil_div(op.layers[1].inputs, kTaskInputs);
  context.for_each(op.batch, tasks, [&](int target, int task, cpu::Scratch scratch) {
    const auto [which, index] = LayerTask(task, first_tasks);
    backward_columns(op, which, target, index * kTaskInputs, scratch);
  });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_dense);
HWY_EXPORT(run_dense_backward);

void run(const Dense& op, cpu::Context& context) { HWY_DYNAMIC_DISPATCH(run_dense)(op, context); }

void run(const DenseBackward& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_dense_backward)(op, context);
}

}  // namespace faf::ops
#endif
