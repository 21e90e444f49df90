#include "tests/simt/warp_instructions.h"

#include <cstring>

#include "kernels/core/half.h"
#include "tests/simt/fragments.h"
#include "tests/simt/simt.h"
#include "tests/simt/watcher.h"

namespace faf::simt {
namespace {

template <class Operands>
Operands& of(void* const* lanes, int lane) {
  return *static_cast<Operands*>(lanes[lane]);
}

// Values 2r and 2r + 1 of every fragment are neighbours along k, so whole registers are placed.
// Then one loop, which the compiler vectorises, widens them all.
template <int kRows>
struct Operand {
  ops::Half halves[kRows][16];
  float values[kRows][16];

  void place(int row, int k, uint32_t pair) { std::memcpy(&halves[row][k], &pair, sizeof pair); }
  void widen() {
    for (int row = 0; row < kRows; ++row) {
      for (int k = 0; k < 16; ++k) values[row][k] = to_float(halves[row][k]);
    }
  }
};

}  // namespace

void Shuffle::run(void* const* lanes) {
  for (int lane = 0; lane < kLanes; ++lane) {
    auto& mine = of<Shuffle>(lanes, lane);
    mine.result = of<Shuffle>(lanes, mine.source).value;
  }
}

void LoadMatrices::run(void* const* lanes) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const auto& mine = of<LoadMatrices>(lanes, lane);
    if (reinterpret_cast<uintptr_t>(mine.row) % 16 != 0) fail("a row of ldmatrix is misaligned");
    for (int r = 0; r < 4; ++r) {
      const Element at = loaded_element(lane, 2 * r);
      mine.matrices[r] =
          static_cast<const uint32_t*>(of<LoadMatrices>(lanes, at.row).row)[at.column / 2];
    }
  }
}

void Mma::run(void* const* lanes) {
  if (watcher != nullptr) watcher->multiply();
  Operand<16> a;
  Operand<8> b;
  for (int lane = 0; lane < kLanes; ++lane) {
    const auto& mine = of<Mma>(lanes, lane);
    for (int r = 0; r < 4; ++r)
      a.place(a_element(lane, 2 * r).row, a_element(lane, 2 * r).column, mine.a[r]);
    for (int r = 0; r < 2; ++r)
      b.place(b_element(lane, 2 * r).column, b_element(lane, 2 * r).row, mine.b[r]);
  }
  a.widen();
  b.widen();
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int value = 0; value < 4; ++value) {
      const Element at = sum_element(lane, value);
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int k = 0; k < 16; ++k) sum += a.values[at.row][k] * b.values[at.column][k];
      of<Mma>(lanes, lane).sums[value] += sum;
    }
  }
}

}  // namespace faf::simt
