// Score upsampling. Zero-padding the spectrum of an n x n map is two small products, D r D', so it
// needs no FFT and no kernel of its own.
#pragma once

#include <array>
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

// scores [cells, cells] -> wide [cells, side] -> out [side, side]
inline std::array<MatMul, 2> upsample_scores(const Batch& batch, const Matrix& basis,
                                             PerTarget<const float> scores, PerTarget<float> wide,
                                             PerTarget<float> out) {
  return {MatMul{.batch = batch,
                 .a = Matrix::row_major(scores, basis.rows, basis.rows),
                 .b = basis,
                 .c = wide},
          MatMul{.batch = batch,
                 .a = basis.transposed(),
                 .b = Matrix::row_major(wide, basis.rows, basis.columns),
                 .c = out}};
}

}  // namespace faf::ops
