// The two sums over the sample memory that Gauss-Newton needs. With K_j the correlation with sample
// j, w_j its weight, y_j its label, and phi the activation:
//
//   kGradient    r_j = K_j filter;  out = sum of K_j' (w_j phi'(r_j) (phi(r_j) - y_j)).
//                It also keeps curvature_j = w_j phi'(r_j)^2.
//   kCurvature   out = sum of K_j' (curvature_j * K_j filter), for a search direction as `filter`.
//
// Shapes: filter and out [4, 4, channels]; curvature [slots, cells].
#pragma once

#include "kernels/learn/conjugate_gradient.h"
#include "kernels/learn/sample_store.h"

namespace faf::ops {

struct FilterProduct {
  enum Kind { kGradient, kCurvature };
  static constexpr int kMostPartials = 64;

  Batch batch;
  Kind kind;
  SampleMemory memory;
  PerTarget<const float> filter;
  PerTarget<float> curvature;
  PerTarget<float> partials;  // Workspace for partial_count() filters, added in a fixed order.
  PerTarget<float> out;
  // The solver's step on `out`, if it has any unknowns. On a GPU it shares the launch.
  CgStep then = {};

  FAF_HD int partial_count() const {
    return memory.slots < kMostPartials ? memory.slots : kMostPartials;
  }
};

// What the scores of one slot send back through the transposed correlation.
class SlotSignals {
 public:
  FAF_HD SlotSignals(const FilterProduct& op, int target, int slot)
      : gradient_(op.kind == FilterProduct::kGradient),
        weight_(op.memory.weights[target][slot]),
        labels_(op.memory.labels[target] + slot * op.memory.shape.cells()),
        curvature_(op.curvature[target] + slot * op.memory.shape.cells()) {}

  FAF_HD float operator()(int cell, float score) const {
    if (!gradient_) return curvature_[cell] * score;
    // phi flattens below zero, so clear background is not pushed back up to its label.
    constexpr float kKnee = 0.05F;
    // The floor keeps the square clear of subnormal numbers, which are slow on CPUs.
    const float slope = expf(clamp(score * (1 / kKnee), -15, 0));
    const float activated = (score > 0 ? score : 0) + kKnee * (slope - 1);
    curvature_[cell] = weight_ * slope * slope;
    return weight_ * slope * (activated - labels_[cell]);
  }

 private:
  bool gradient_;
  float weight_;
  const float* labels_;
  float* curvature_;
};

inline void check(const FilterProduct& op) {
  check(op.memory.shape);
  check(op.then);
}

void run(const FilterProduct& op, cpu::Context& context);
void launch(const FilterProduct& op, cuda::Context& context);

}  // namespace faf::ops
