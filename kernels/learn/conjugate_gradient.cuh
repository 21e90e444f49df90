// A conjugate-gradient step for one block, so that the dot products need no second launch. A thread
// keeps the same elements through every pass.
#pragma once

#include "kernels/cuda/block.cuh"
#include "kernels/learn/conjugate_gradient.h"

namespace faf::ops::cuda {

__device__ __forceinline__ void start_solver(const CgStep& op, int target) {
  float rho = 0;
  for (int i = thread(); i < op.count(); i += BlockTeam::size()) {
    const float residual = -op.product[target][i] - op.regulariser(i) * op.unknowns[target][i];
    op.residual[target][i] = residual;
    op.direction[target][i] = residual * op.preconditioner(i);
    op.step[target][i] = 0;
    rho += residual * op.preconditioner(i) * residual;
  }
  rho = BlockTeam::sum(rho);
  if (thread() == 0) *op.rho[target] = rho;
}

__device__ __forceinline__ void iterate_solver(const CgStep& op, int target) {
  float* const residual = op.residual[target];
  float* const direction = op.direction[target];
  float* const step = op.step[target];
  const auto curved = [&](int i) {
    return op.product[target][i] + op.regulariser(i) * direction[i];
  };
  const float old_rho = *op.rho[target];

  float curvature = 0;
  for (int i = thread(); i < op.count(); i += BlockTeam::size())
    curvature += direction[i] * curved(i);
  const float length = CgStep::step_length(old_rho, BlockTeam::sum(curvature));
  if (op.phase == CgStep::kFinish) {
    for (int i = thread(); i < op.count(); i += BlockTeam::size())
      op.unknowns[target][i] += step[i] + length * direction[i];
    return;
  }

  float rho = 0;
  float old_dot_new = 0;
  for (int i = thread(); i < op.count(); i += BlockTeam::size()) {
    const float next = residual[i] - length * curved(i);
    rho += next * op.preconditioner(i) * next;
    old_dot_new += next * op.preconditioner(i) * residual[i];
    residual[i] = next;
    step[i] += length * direction[i];
  }
  rho = BlockTeam::sum(rho);
  const float share = op.direction_share(old_rho, rho, BlockTeam::sum(old_dot_new));
  for (int i = thread(); i < op.count(); i += BlockTeam::size()) {
    direction[i] = residual[i] * op.preconditioner(i) + share * direction[i];
  }
  if (thread() == 0) *op.rho[target] = rho;
}

__device__ __forceinline__ void take_step(const CgStep& op, int target) {
  if (op.phase == CgStep::kStart) {
    start_solver(op, target);
  } else {
    iterate_solver(op, target);
  }
}

}  // namespace faf::ops::cuda
