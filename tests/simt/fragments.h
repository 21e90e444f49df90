// Which element of a matrix each lane holds, for the tensor-core instructions. Halves are numbered
// two to a register. fragments_check.cpp compares all of this with NVIDIA's CuTe.
#pragma once

namespace faf::simt {

struct Element {
  int row, column;
};

// mma.m16n8k16: a is 16 x 16 (8 values a lane), b is 16 x 8 (4), and the sums are 16 x 8 (4).
constexpr Element a_element(int lane, int value) {
  return {lane / 4 + value / 2 % 2 * 8, lane % 4 * 2 + value % 2 + value / 4 * 8};
}
constexpr Element b_element(int lane, int value) {
  return {lane % 4 * 2 + value % 2 + value / 2 * 8, lane / 4};
}
constexpr Element sum_element(int lane, int value) {
  return {lane / 4 + value / 2 * 8, lane % 4 * 2 + value % 2};
}

// ldmatrix.x4: `row` is the lane whose address is read, and `column` the half at that address.
constexpr Element loaded_element(int lane, int value) {
  return {value / 2 * 8 + lane / 4, lane % 4 * 2 + value % 2};
}

}  // namespace faf::simt
