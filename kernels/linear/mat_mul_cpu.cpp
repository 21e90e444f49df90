// Threads take bands of rows.
#include "kernels/linear/mat_mul.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/linear/mat_mul_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/gemm-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

constexpr int kBandRows = 72;

const float* row_major(const Matrix& matrix, int target, cpu::Scratch& scratch) {
  const float* const values = matrix.values[target];
  if (matrix.column_step == 1 && matrix.row_step == matrix.columns) return values;
  auto* const copy = scratch.take<float>(matrix.rows * matrix.columns);
  for (int row = 0; row < matrix.rows; ++row) {
    for (int column = 0; column < matrix.columns; ++column) {
      copy[row * matrix.columns + column] =
          values[row * matrix.row_step + column * matrix.column_step];
    }
  }
  return copy;
}

}  // namespace

void run_mat_mul(const MatMul& op, cpu::Context& context) {
  context.for_each(op.batch, ceil_div(op.a.rows, kBandRows),
                   [&](int target, int band, cpu::Scratch scratch) {
                     const int first = band * kBandRows;
                     gemm({.a = op.a.values[target] + first * op.a.row_step,
                           .a_row_step = op.a.row_step,
                           .a_depth_step = op.a.column_step,
                           .b = row_major(op.b, target, scratch),
                           .c = op.c[target] + first * op.b.columns,
                           .rows = std::min(kBandRows, op.a.rows - first),
                           .columns = op.b.columns,
                           .depth = op.a.columns,
                           .accumulate = op.accumulate});
                   });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_mat_mul);
void run(const MatMul& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_mat_mul)(op, context);
}

}  // namespace faf::ops
#endif
