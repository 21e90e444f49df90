// An emulated instruction shares its author's mistakes, so its layouts are checked against CuTe's.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <cute/tensor.hpp>

#include <cute/atom/copy_traits_sm75.hpp>
#include <cute/atom/mma_traits_sm75.hpp>
#include <cute/atom/mma_traits_sm80.hpp>

#include "tests/simt/fragments.h"

namespace faf::simt {
namespace {

// CuTe maps (lane, value) to a column-major index: into m x k for a, n x k for b and m x n for the
// sums.
template <class Mma>
void check_mma(int first_a_value, int first_b_value, int first_k) {
  using Traits = cute::MMA_Traits<Mma>;
  const typename Traits::ALayout a;
  const typename Traits::BLayout b;
  const typename Traits::CLayout sums;
  for (int lane = 0; lane < 32; ++lane) {
    for (int value = 0; value < cute::size<1>(a); ++value) {
      const Element ours = a_element(lane, first_a_value + value);
      CHECK(ours.row + 16 * (ours.column - first_k) == a(lane, value));
    }
    for (int value = 0; value < cute::size<1>(b); ++value) {
      const Element ours = b_element(lane, first_b_value + value);
      CHECK(ours.column + 8 * (ours.row - first_k) == b(lane, value));
    }
    for (int value = 0; value < cute::size<1>(sums); ++value) {
      const Element ours = sum_element(lane, value);
      CHECK(ours.row + 16 * ours.column == sums(lane, value));
    }
  }
}

TEST_CASE("mma m16n8k16 fragments match CuTe") {
  check_mma<cute::SM80_16x8x16_F32F16F16F32_TN>(0, 0, 0);
}

TEST_CASE("two of sm_75's m16n8k8 make one m16n8k16") {
  check_mma<cute::SM75_16x8x8_F32F16F16F32_TN>(0, 0, 0);
  check_mma<cute::SM75_16x8x8_F32F16F16F32_TN>(4, 2, 8);
}

TEST_CASE("ldmatrix fragments match CuTe") {
  // Both of its layouts map (lane, bit) to a bit of the four matrices.
  using Traits = cute::Copy_Traits<cute::SM75_U32x4_LDSM_N>;
  const Traits::SrcLayout addressed;
  const Traits::DstLayout received;
  for (int lane = 0; lane < 32; ++lane) {
    for (int value = 0; value < 8; ++value) {
      const Element ours = loaded_element(lane, value);
      CHECK(addressed(ours.row, 16 * ours.column) == received(lane, 16 * value));
    }
  }
}

}  // namespace
}  // namespace faf::simt
