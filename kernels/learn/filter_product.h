// The two sums over the sample memory that Gauss-Newton needs. With K_j the correlation with sample
// j, w_j its weight, y_j its label, and phi the activation:
//
//   kGradient    r_j = K_j filter;  out = sum of K_j' (w_j phi'(r_j) (phi(r_j) - y_j)).
//                It also keeps curvature_j = w_j phi'(r_j)^2.
//   kCurvature   out = sum of K_j' (curvature_j * K_j filter), where `filter` is a search
//   direction.
//
// Shapes: filter and out [channels, 4, 4]; curvature [slots, cells]; partials [slots, channels, 4,
// 4].
#pragma once

#include "kernels/learn/sample_store.h"

namespace faf::ops {

struct FilterProduct {
  enum Kind { kGradient, kCurvature };

  Batch batch;
  Kind kind;
  SampleMemory memory;
  PerTarget<const float> filter;
  PerTarget<float> curvature;
  PerTarget<float> partials;  // Workspace. The slots are added in a fixed order.
  PerTarget<float> out;
};

// What one cell's score sends back through the transposed correlation.
FAF_HD inline float cell_signal(const FilterProduct& op, int target, int slot, int cell,
                                float score) {
  const int at = slot * op.memory.shape.cells() + cell;
  float& curvature = op.curvature[target][at];
  if (op.kind == FilterProduct::kCurvature) return curvature * score;
  // phi flattens below zero, so clear background is not pushed back up to its label.
  constexpr float kKnee = 0.05F;
  // The floor keeps the square clear of subnormal numbers, which are slow on CPUs.
  const float slope = score > 0 ? 1 : expf(clamp(score / kKnee, -15, 0));
  const float activated = score > 0 ? score : kKnee * (slope - 1);
  const float weight = op.memory.weights[target][slot];
  curvature = weight * slope * slope;
  return weight * slope * (activated - op.memory.labels[target][at]);
}

inline void check(const FilterProduct& op) { check(op.memory.shape); }

void run(const FilterProduct& op, cpu::Context& context);
void launch(const FilterProduct& op, const cuda::Context& context);

}  // namespace faf::ops
