// The projection on the tensor cores. Four warps make 16 cells, and each 16 of their channels.
// Depth and columns are dealt out so that every lane reads and writes neighbouring values.
#pragma once

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"
#include "kernels/score/features.h"

namespace faf::ops::cuda {

inline constexpr int kProjectCells = 16;
inline constexpr int kProjectWarps = kProjectedChannels / 16;

// Calls take(place in the output, four values) for the warp's part of a tile of cells. Returns the
// lane's part of the sum of the tile's squared inputs.
template <class Take>
__device__ __forceinline__ float project_tile(const Project& op, const Half* cells_in, int tile,
                                              Take take) {
  const int cells[2] = {tile * kProjectCells + lane() / 4, tile * kProjectCells + lane() / 4 + 8};
  const int first_column = warp() % kProjectWarps * 16;
  const float* const columns = op.projection[target()] + first_column + lane() / 4 * 2;
  float sums[2][4] = {};
  float squares[2] = {};
#pragma unroll 8
  for (int channel = lane() % 4 * 4; channel < op.channels; channel += 16) {
    Halves<4> in[2];
    float2 weights[4];
#pragma unroll
    for (int i = 0; i < 2; ++i)
      in[i] = *reinterpret_cast<const Halves<4>*>(
          cells_in + min(cells[i], op.cells - 1) * op.channels + channel);
#pragma unroll
    for (int i = 0; i < 4; ++i)
      weights[i] = *reinterpret_cast<const float2*>(columns + (channel + i) * kProjectedChannels);
    const uint32_t a[4] = {in[0].pairs[0], in[1].pairs[0], in[0].pairs[1], in[1].pairs[1]};
    mma_16x8x16(sums[0], a, pack_halves(weights[0].x, weights[1].x),
                pack_halves(weights[2].x, weights[3].x));
    mma_16x8x16(sums[1], a, pack_halves(weights[0].y, weights[1].y),
                pack_halves(weights[2].y, weights[3].y));
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float2 pair = unpack_halves(a[i]);
      squares[i % 2] += pair.x * pair.x + pair.y * pair.y;
    }
  }
  float part = 0;
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    if (cells[i] >= op.cells) continue;
    const float out[4] = {sums[0][2 * i], sums[1][2 * i], sums[0][2 * i + 1], sums[1][2 * i + 1]};
    take(cells[i] * kProjectedChannels + first_column + lane() % 4 * 4, out);
    part += squares[i];
  }
  return part;
}

}  // namespace faf::ops::cuda
