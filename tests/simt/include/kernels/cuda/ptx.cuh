// The emulator's kernels/cuda/ptx.cuh.
#pragma once

#include <cuda_runtime.h>

#include "kernels/core/half.h"

namespace faf::ops::cuda {

template <class T>
T& block_shared() {
  static char key = 0;
  return *static_cast<T*>(simt::shared_memory(&key, sizeof(T), alignof(T)));
}

inline float2 unpack_halves(uint32_t pair) {
  return {to_float({static_cast<uint16_t>(pair)}), to_float({static_cast<uint16_t>(pair >> 16U)})};
}

inline uint32_t pack_halves(float first, float second) {
  return to_half(first).bits | static_cast<uint32_t>(to_half(second).bits) << 16U;
}

inline void await_earlier_kernels() { simt::await_earlier_kernels(); }

template <class Load>
__forceinline__ void await_earlier_kernels(Load load_constants) {
  simt::begin_constant_loads();
  load_constants();
  simt::await_earlier_kernels();
}

template <bool kThroughL1 = false>
__forceinline__ void copy_async(uint4* to, const uint4* from, bool valid) {
  simt::start_copy(to, valid ? from : nullptr);
}

inline void commit_copies() { simt::commit_copies(); }

template <int kPending>
void wait_copies() {
  simt::wait_copies(kPending);
}

__forceinline__ void load_matrices(uint32_t (&matrices)[4], const uint4* row) {
  simt::note_matrix_row(row);
  simt::LoadMatrices operands = {row, matrices};
  simt::warp_wide(simt::LoadMatrices::run, &operands);
}

inline void mma_16x8x16(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  const uint32_t b[] = {b0, b1};
  simt::Mma operands = {sums, a, b, 1, 1};
  simt::warp_wide(simt::Mma::run, &operands);
}

// As one instruction, since most of the emulator's time goes into switching between lanes.
template <int kRows, int kPairs>
void mma_tiles(float (*sums)[2 * kPairs][4], const uint32_t (&a)[kRows][4],
               const uint32_t (&b)[kPairs][4]) {
  static_assert(2 * kPairs <= simt::Mma::kMostColumns);
  simt::Mma operands = {sums[0][0], a[0], b[0], kRows, 2 * kPairs};
  simt::warp_wide(simt::Mma::run, &operands);
}

}  // namespace faf::ops::cuda
