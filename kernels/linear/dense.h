// Fully connected layers, forward and backward. An op holds one layer or two independent ones, as
// the IoU predictor has one for each feature level.
//
// Maths:  forward   out = relu?(in W' + bias)
//         backward  in_gradient = (out_gradient where out > 0) W, for a layer with a ReLU
// Shapes: W [outputs, inputs]; in [rows, inputs]; out [rows, out_pitch], so that two layers can
//         fill one row. out_gradient [outputs] is the same for all rows: the next layer is linear.
#pragma once

#include "kernels/core/views.h"

namespace faf::ops {

struct DenseLayer {
  const float* weights = nullptr;
  const float* bias = nullptr;
  int inputs = 0;
  int outputs = 0;
  PerTarget<const float> in = {};
  PerTarget<float> out = {};
  int out_pitch = 0;
};

struct Dense {
  Batch batch;
  int rows;
  DenseLayer layers[2];
  bool relu = true;
};

struct DenseBackward {
  Batch batch;
  int rows;
  DenseLayer layers[2];
  const float* out_gradients[2];
  PerTarget<float> in_gradients[2];
};

// The first layer's tasks come before the second's.
struct LayerTask {
  int layer, index;

  FAF_HD LayerTask(int task, int first_layers_tasks)
      : layer(task < first_layers_tasks ? 0 : 1), index(task - layer * first_layers_tasks) {}
};

inline constexpr int kMaxDenseOutputs = 1024;
inline constexpr int kMaxDenseRows = 1024;

inline void check(const DenseLayer (&layers)[2], int rows) {
  require_range("dense layer", "rows", rows, 0, kMaxDenseRows);
  for (const DenseLayer& layer : layers) {
    require_multiple("dense layer", "inputs", layer.inputs);
    require_range("dense layer", "outputs", layer.outputs, 0, kMaxDenseOutputs);
    require(layer.outputs <= layer.out_pitch, "dense layer",
            "rows of {} outputs overlap at a pitch of {}", layer.outputs, layer.out_pitch);
  }
}
inline void check(const Dense& op) { check(op.layers, op.rows); }
inline void check(const DenseBackward& op) { check(op.layers, op.rows); }

void run(const Dense& op, cpu::Context& context);
void run(const DenseBackward& op, cpu::Context& context);
void launch(const Dense& op, cuda::Context& context);
void launch(const DenseBackward& op, cuda::Context& context);

}  // namespace faf::ops
