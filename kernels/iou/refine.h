// Climbs the predicted IoU with every box, and leaves each one's predictions.
//
// It is made of the IoU predictor's five ops, and for_each_part() says what it means. The CPU runs
// those parts. CUDA has one launch for each way through the network, with half-precision weights
// and pooled values, and does not write the pooled values or their gradients.
#pragma once

#include "kernels/iou/prroi.h"
#include "kernels/linear/dense.h"

namespace faf::ops {

struct RefineBoxes {
  PrRoiPool pool;
  Dense hidden;
  Dense predict;
  DenseBackward backward;
  PrRoiGradient climb;
  int steps;
  // ATOM ranks the boxes by their predictions from before the last step.
  bool predicts_before_last_step = false;

  FAF_HD int predicting_pass() const {
    return predicts_before_last_step && steps > 0 ? steps - 1 : steps;
  }
};

template <class Visit>
void for_each_part(const RefineBoxes& op, const Visit& visit) {
  for (int pass = 0; pass <= op.predicting_pass(); ++pass) {
    visit(op.pool);
    visit(op.hidden);
    if (pass == op.predicting_pass()) visit(op.predict);
    if (pass == op.steps) break;
    visit(op.backward);
    visit(op.climb);
  }
}

inline void check(const RefineBoxes& op) {
  for_each_part(op, [](const auto& part) { check(part); });
  for (int i = 0; i < 2; ++i) {
    const DenseLayer& layer = op.hidden.layers[i];
    require(layer.inputs == op.pool.levels[i].box_elements(), "box refinement",
            "a hidden layer takes {} values, but its level pools {}", layer.inputs,
            op.pool.levels[i].box_elements());
    require_multiple("box refinement", "a hidden layer's outputs", layer.outputs);
    require_multiple("box refinement", "a hidden layer's pitch", layer.out_pitch);
  }
}

inline void run(const RefineBoxes& op, cpu::Context& context) {
  for_each_part(op, [&](const auto& part) { run(part, context); });
}
void launch(const RefineBoxes& op, cuda::Context& context);

}  // namespace faf::ops
