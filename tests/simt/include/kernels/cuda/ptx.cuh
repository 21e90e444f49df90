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
  simt::Mma operands = {sums, a, {b0, b1}};
  simt::warp_wide(simt::Mma::run, &operands);
}

}  // namespace faf::ops::cuda
