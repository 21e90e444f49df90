// Vectors run along the unknowns; threads take targets.
#include "kernels/learn/conjugate_gradient.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/learn/conjugate_gradient_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

void start(const CgStep op, int target) {
  Floats rho = splat(0);
  for (int i = 0; i < op.count(); i += kLanes) {
    const Floats residual = hn::NegMulSub(splat(op.regulariser(i)), load(op.unknowns[target] + i),
                                          load(op.product[target] + i));
    const Floats direction = hn::Mul(residual, splat(op.preconditioner(i)));
    store(residual, op.residual[target] + i);
    store(direction, op.direction[target] + i);
    store(splat(0), op.step[target] + i);
    rho = hn::MulAdd(residual, direction, rho);
  }
  *op.rho[target] = sum_lanes(rho);
}

void iterate(const CgStep op, int target) {
  float* const residual = op.residual[target];
  float* const direction = op.direction[target];
  float* const step = op.step[target];
  const auto curved = [&](int i) HWY_ATTR {
    return hn::MulAdd(splat(op.regulariser(i)), load(direction + i), load(op.product[target] + i));
  };
  const float old_rho = *op.rho[target];

  Floats curvature = splat(0);
  for (int i = 0; i < op.count(); i += kLanes)
    curvature = hn::MulAdd(load(direction + i), curved(i), curvature);
  const Floats length = splat(CgStep::step_length(old_rho, sum_lanes(curvature)));
  const auto advanced = [&](int i) HWY_ATTR {
    return hn::MulAdd(length, load(direction + i), load(step + i));
  };
  if (op.phase == CgStep::kFinish) {
    float* const unknowns = op.unknowns[target];
    for (int i = 0; i < op.count(); i += kLanes)
      store(hn::Add(load(unknowns + i), advanced(i)), unknowns + i);
    return;
  }

  Floats rho = splat(0);
  Floats old_dot_new = splat(0);
  for (int i = 0; i < op.count(); i += kLanes) {
    const Floats next = hn::NegMulAdd(length, curved(i), load(residual + i));
    const Floats scaled = hn::Mul(next, splat(op.preconditioner(i)));
    rho = hn::MulAdd(scaled, next, rho);
    old_dot_new = hn::MulAdd(scaled, load(residual + i), old_dot_new);
    store(next, residual + i);
    store(advanced(i), step + i);
  }
  *op.rho[target] = sum_lanes(rho);
  const Floats share = splat(op.direction_share(old_rho, *op.rho[target], sum_lanes(old_dot_new)));
  for (int i = 0; i < op.count(); i += kLanes) {
    const Floats scaled = hn::Mul(load(residual + i), splat(op.preconditioner(i)));
    store(hn::MulAdd(share, load(direction + i), scaled), direction + i);
  }
}

}  // namespace

void run_cg_step(const CgStep& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) {
    (op.phase == CgStep::kStart ? start : iterate)(op, target);
  });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_cg_step);
void run(const CgStep& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_cg_step)(op, context);
}

}  // namespace faf::ops
#endif
