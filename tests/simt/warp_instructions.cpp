#include "tests/simt/warp_instructions.h"

#include <bit>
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

// A tile as floats. The halves are placed first, so that one vectorised loop widens them all.
template <int kColumns>
struct Operand {
  template <class ElementOf>
  void gather(void* const* lanes, const uint32_t* Mma::*registers, int tile, ElementOf element_of) {
    constexpr int kValues = 16 * kColumns / kLanes;
    ops::Half halves[16][kColumns];
#pragma GCC unroll 32
    for (int lane = 0; lane < kLanes; ++lane) {
      ops::Half mine[kValues];
      std::memcpy(mine, of<Mma>(lanes, lane).*registers + tile * kValues / 2, sizeof mine);
#pragma GCC unroll 8
      for (int value = 0; value < kValues; ++value)
        halves[element_of(lane, value).row][element_of(lane, value).column] = mine[value];
    }
    for (int row = 0; row < 16; ++row) {
      for (int column = 0; column < kColumns; ++column)
        values[row][column] = to_float(halves[row][column]);
    }
  }

  float values[16][kColumns];
};

float add_toward_zero(float a, float b) {
  constexpr uint64_t kBitsOfFloat = ~uint64_t{0} << 29U;
  return static_cast<float>(
      std::bit_cast<double>(std::bit_cast<uint64_t>(double{a} + double{b}) & kBitsOfFloat));
}

void multiply_add(void* const* lanes, const Operand<16>& a, const Operand<8>& b, int tile) {
  if (watcher != nullptr) watcher->multiply();
  using Four = float __attribute__((vector_size(16), aligned(4)));
  const auto* const rows_of_b = reinterpret_cast<const Four(*)[2]>(b.values);
  Four products[16][2];
  for (int row = 0; row < 16; ++row) {
    Four left = {};
    Four right = {};
    for (int k = 0; k < 16; ++k) {
      left += a.values[row][k] * rows_of_b[k][0];
      right += a.values[row][k] * rows_of_b[k][1];
    }
    products[row][0] = left;
    products[row][1] = right;
  }
#pragma GCC unroll 32
  for (int lane = 0; lane < kLanes; ++lane) {
    float* const sums = of<Mma>(lanes, lane).sums + 4 * tile;
    for (int value = 0; value < 4; ++value) {
      const Element at = sum_element(lane, value);
      sums[value] = add_toward_zero(sums[value], products[at.row][at.column / 4][at.column % 4]);
    }
  }
}

}  // namespace

void Shuffle::run(void* const* lanes) {
  for (int lane = 0; lane < kLanes; ++lane) {
    auto& mine = of<Shuffle>(lanes, lane);
    mine.result = of<Shuffle>(lanes, mine.source).value;
  }
}

void WarpVote::run(void* const* lanes) {
  uint32_t votes = 0;
  for (int lane = 0; lane < kLanes; ++lane)
    votes |= of<WarpVote>(lanes, lane).vote ? 1U << lane : 0;
  for (int lane = 0; lane < kLanes; ++lane) of<WarpVote>(lanes, lane).result = votes;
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
  const Mma& shape = of<Mma>(lanes, 0);
  Operand<16> a;
  Operand<8> b[kMostColumns];
  for (int column = 0; column < shape.columns; ++column)
    b[column].gather(lanes, &Mma::b, column,
                     [](int lane, int value) { return b_element(lane, value); });
  for (int row = 0; row < shape.rows; ++row) {
    a.gather(lanes, &Mma::a, row, [](int lane, int value) { return a_element(lane, value); });
    for (int column = 0; column < shape.columns; ++column)
      multiply_add(lanes, a, b[column], row * shape.columns + column);
  }
}

}  // namespace faf::simt
