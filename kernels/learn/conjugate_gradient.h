// The vector work of one conjugate-gradient iteration on (H + L) step = -(gradient + L unknowns),
// where L is the diagonal regulariser. The product with H comes from other ops, between two of
// these.
//
//   kStart    `product` holds the gradient. Sets the residual and the first direction.
//   kIterate  `product` holds H direction. Advances the step and picks the next direction.
//   kFinish   The same, but adds the step to the unknowns.
#pragma once

#include "kernels/core/views.h"

namespace faf::ops {

// A run of unknowns with one regulariser.
struct Unknowns {
  int count = 0;
  float regulariser = 1;
};

struct CgStep {
  enum Phase { kStart, kIterate, kFinish };

  Batch batch;
  Phase phase;
  Unknowns parts[2];
  // True: preconditioned by L, with Fletcher-Reeves directions. False: plain, with Polak-Ribiere.
  bool preconditioned;
  PerTarget<float> unknowns;
  PerTarget<const float> product;
  PerTarget<float> residual, direction, step;
  PerTarget<float> rho;  // residual . preconditioned residual

  FAF_HD int count() const { return parts[0].count + parts[1].count; }
  FAF_HD float regulariser(int i) const { return parts[i < parts[0].count ? 0 : 1].regulariser; }
  FAF_HD float preconditioner(int i) const { return preconditioned ? 1 / regulariser(i) : 1; }

  // Both are 0 once the residual has vanished, so that further iterations change nothing.
  FAF_HD static float step_length(float rho, float curvature) {
    return curvature > 0 ? rho / curvature : 0;
  }
  FAF_HD float direction_share(float old_rho, float new_rho, float old_dot_new) const {
    const float gain = preconditioned ? new_rho : new_rho - old_dot_new;
    return old_rho > 0 && gain > 0 ? gain / old_rho : 0;
  }
};

inline void check(const CgStep& op) {
  for (const Unknowns& part : op.parts) {
    require_multiple("conjugate gradient", "unknowns", part.count);
    require(part.regulariser > 0, "conjugate gradient", "a regulariser must be positive, not {}",
            part.regulariser);
  }
}

void run(const CgStep& op, cpu::Context& context);
void launch(const CgStep& op, cuda::Context& context);

}  // namespace faf::ops
