// A register-tiled product for matrices that fit in cache.
#if defined(FAF_GEMM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FAF_GEMM_INL_H
#undef FAF_GEMM_INL_H
#else
#define FAF_GEMM_INL_H
#endif

#include <algorithm>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

// c = a b, or c += a b. The rows of b and c hold `columns` floats, a multiple of kRowMultiple.
struct Gemm {
  const float* a;
  int a_row_step;
  int a_depth_step;
  const float* b;
  float* c;
  int rows;
  int columns;
  int depth;
  bool accumulate = false;
};

template <int kRows, int kVectors>
HWY_INLINE void gemm_tile(const Gemm& g, int row, int column) {
  const float* a_rows[kRows];
  Floats sums[kRows][kVectors];
  FAF_UNROLL
  for (int r = 0; r < kRows; ++r) {
    a_rows[r] = g.a + std::min(row + r, g.rows - 1) * g.a_row_step;
    FAF_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[r][v] = splat(0);
  }
  const float* b = g.b + column;
  for (std::ptrdiff_t k = 0, at = 0; k < g.depth; ++k, at += g.a_depth_step, b += g.columns) {
    FAF_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Floats a = splat(a_rows[r][at]);
      FAF_UNROLL
      for (int v = 0; v < kVectors; ++v)
        sums[r][v] = hn::MulAdd(a, load(b + v * kLanes), sums[r][v]);
    }
  }
  FAF_UNROLL
  for (int r = 0; r < kRows; ++r) {
    if (row + r >= g.rows) break;
    FAF_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      float* c = g.c + (row + r) * g.columns + column + v * kLanes;
      store(g.accumulate ? hn::Add(load(c), sums[r][v]) : sums[r][v], c);
    }
  }
}

// Computes the columns from `first` up to `end`.
template <int kRows = kTileRows>
HWY_NOINLINE void gemm(const Gemm g, int first, int end) {
  int column = first;
  for (; column + 2 * kLanes <= end; column += 2 * kLanes) {
    for (int row = 0; row < g.rows; row += kRows) gemm_tile<kRows, 2>(g, row, column);
  }
  for (int row = 0; column < end && row < g.rows; row += kRows) gemm_tile<kRows, 1>(g, row, column);
}

HWY_INLINE void gemm(const Gemm& g) { gemm(g, 0, g.columns); }

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
