// A product of small float matrices, one for each target. It upsamples the scores, and carries the
// first frame's gradients between the joined filter and its two factors.
//
// Maths:  c = a b, or c += a b.
// Shapes: a [rows, depth] and b [depth, columns] with any steps; c [rows, columns], row by row.
#pragma once

#include "kernels/core/views.h"

namespace faf::ops {

struct Matrix {
  PerTarget<const float> values;
  int rows, columns;
  int row_step, column_step;

  static Matrix row_major(PerTarget<const float> values, int rows, int columns) {
    return {values, rows, columns, columns, 1};
  }
  Matrix transposed() const { return {values, columns, rows, column_step, row_step}; }
};

struct MatMul {
  Batch batch;
  Matrix a, b;
  PerTarget<float> c;
  bool accumulate = false;
};

inline void check(const MatMul& op) {
  require(op.a.columns == op.b.rows, "matrix product", "the inner sizes are {} and {}",
          op.a.columns, op.b.rows);
  require_multiple("matrix product", "columns", op.b.columns);
  require_range("matrix product", "the right factor's elements", op.b.rows * op.b.columns, 0,
                1 << 20);
}

void run(const MatMul& op, cpu::Context& context);
void launch(const MatMul& op, cuda::Context& context);

}  // namespace faf::ops
