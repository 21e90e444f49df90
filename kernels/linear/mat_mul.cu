// One thread for each element of the product. The factors are small enough to stay in L1.
#include "kernels/linear/mat_mul.h"

#include "kernels/cuda/block.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kThreads = 128;

__global__ void mat_mul_kernel(const __grid_constant__ MatMul op) {
  const int at = grid_thread();
  if (!op.batch.open(target()) || at >= op.a.rows * op.b.columns) return;
  const float* const a = op.a.values[target()] + at / op.b.columns * op.a.row_step;
  const float* const b = op.b.values[target()] + at % op.b.columns * op.b.column_step;
  float sum = op.accumulate ? op.c[target()][at] : 0;
#pragma unroll 8
  for (int k = 0; k < op.a.columns; ++k) sum += a[k * op.a.column_step] * b[k * op.b.row_step];
  op.c[target()][at] = sum;
}

}  // namespace

void launch(const MatMul& op, const cuda::Context& context) {
  context.launch(mat_mul_kernel, op, kThreads, ceil_div(op.a.rows * op.b.columns, kThreads));
}

}  // namespace faf::ops
