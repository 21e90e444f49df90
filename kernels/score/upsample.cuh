// A block makes a band of the upsampled scores' rows, and a thread a column of that.
#pragma once

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"
#include "kernels/score/upsample.h"

namespace faf::ops::cuda {

inline constexpr int kBandRows = kRowMultiple;
inline constexpr int kBandThreads = 256;

// The band's rows, before they are widened.
struct alignas(16) NarrowBand {
  float columns[Upsampling::kMaxCells][kBandRows];
};

// The whole block calls this. blockIdx.x is the band.
__device__ __forceinline__ void upsample_band(const Upsampling& op) {
  if (op.basis == nullptr) return;
  const int top = block_x() * kBandRows;
  auto& band = block_shared<NarrowBand>();
  for (int i = thread(); i < op.cells * kBandRows; i += kBandThreads) {
    float sum = 0;
#pragma unroll 8
    for (int k = 0; k < op.cells; ++k)
      sum += op.basis[k * op.side + top + i % kBandRows] *
             op.cell_scores[target()][k * op.cells + i / kBandRows];
    band.columns[i / kBandRows][i % kBandRows] = sum;
  }
  __syncthreads();  // The narrow band is in place.
  for (int x = thread(); x < op.side; x += kBandThreads) {
    float sums[kBandRows] = {};
#pragma unroll 8
    for (int k = 0; k < op.cells; ++k) {
      const float factor = op.basis[k * op.side + x];
#pragma unroll
      for (int y = 0; y < kBandRows; y += 4) {
        float values[4];
        unpack(*reinterpret_cast<const float4*>(&band.columns[k][y]), values);
#pragma unroll
        for (int i = 0; i < 4; ++i) sums[y + i] += values[i] * factor;
      }
    }
#pragma unroll
    for (int y = 0; y < kBandRows; ++y) op.scores[target()][(top + y) * op.side + x] = sums[y];
  }
}

}  // namespace faf::ops::cuda
