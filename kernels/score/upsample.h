// Score upsampling. Zero-padding the spectrum of an n x n map is two small products, D r D', so it
// needs no FFT.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "kernels/linear/mat_mul.h"

namespace faf::ops {

// D' as [cells, side]. As in ATOM both Nyquist terms keep their full weight, so the result does not
// pass exactly through the samples. A Hann window on the result is separable, so it folds in too.
inline std::vector<float> upsampling_basis(int cells, int side, bool windowed) {
  std::vector<float> basis;
  for (int i = 0; i < cells; ++i) {
    for (int m = 0; m < side; ++m) {
      const double phase = 2 * std::numbers::pi * (1.0 * m / side - 1.0 * i / cells);
      double sum = 1;
      for (int k = 1; k <= cells / 2; ++k) sum += 2 * std::cos(k * phase);
      const double hann = (1 + std::cos(std::numbers::pi * (2 * m - side) / (side + 2))) / 2;
      basis.push_back(static_cast<float>(sum / cells * (windowed ? hann : 1)));
    }
  }
  return basis;
}

// cell_scores [cells, cells] -> wide [cells, side] -> scores [side, side]. A search of the scores
// may start with it. CUDA does not write `wide`.
struct Upsampling {
  static constexpr int kMaxCells = 32;

  const float* basis = nullptr;  // If null, the scores are there already.
  int cells = 0;
  int side = 0;
  PerTarget<const float> cell_scores = {};
  PerTarget<float> wide = {};
  PerTarget<float> scores = {};
};

inline void check(const Upsampling& op) {
  require_range("upsampling", "cells", op.cells, 0, Upsampling::kMaxCells);
  require_multiple("upsampling", "the side", op.side);
}

inline void run(const Upsampling& op, const Batch& batch, cpu::Context& context) {
  if (op.basis == nullptr) return;
  const Matrix basis = Matrix::row_major({op.basis}, op.cells, op.side);
  run(MatMul{batch, Matrix::row_major(op.cell_scores, op.cells, op.cells), basis, op.wide},
      context);
  run(MatMul{batch, basis.transposed(), Matrix::row_major(op.wide, op.cells, op.side), op.scores},
      context);
}

}  // namespace faf::ops
