// Correlation in two stages, so that a sample is read once: each cell's response to all 16 taps, on
// the tensor cores, then for each score the sum of 16 shifted responses.
#pragma once

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"
#include "kernels/score/correlate.h"

namespace faf::ops::cuda {

inline constexpr int kCorrelateWarps = 8;
inline constexpr int kCorrelateThreads = kCorrelateWarps * kWarp;

struct TapResponses {
  float of[kFilterTaps][kMaxSampleSide * kMaxSampleSide + 4];  // Padded against bank conflicts.
};

// The whole block calls this. A search direction may be of any size, and halves have little range.
__device__ __forceinline__ float filter_gain(SampleShape shape, const float* filter) {
  float largest = 0;
  for (int i = thread(); i < shape.filter_elements(); i += kCorrelateThreads)
    largest = fmaxf(largest, fabsf(filter[i]));
  return gain_for_halves(BlockTeam::largest(largest));
}

// The whole block calls this. It ends with a barrier. The order of a dot product is free, so a lane
// takes eight neighbouring channels of both factors straight from global memory.
__device__ __forceinline__ void respond(SampleShape shape, const Half* sample, const float* filter,
                                        float gain, TapResponses& responses) {
  constexpr int kWarpTiles = ceil_div(kMaxSampleSide * kMaxSampleSide, 16 * kCorrelateWarps);
  const auto first_cell = [](int tile) { return (tile * kCorrelateWarps + warp()) * 16; };
  float sums[kWarpTiles][2][4] = {};
  for (int channel = lane() % 4 * kChunk; channel < shape.channels; channel += 4 * kChunk) {
    uint4 cells[kWarpTiles][2];
#pragma unroll
    for (int i = 0; i < 2 * kWarpTiles; ++i) {
      const int cell = min(first_cell(i / 2) + i % 2 * 8 + lane() / 4, shape.cells() - 1);
      cells[i / 2][i % 2] =
          *reinterpret_cast<const uint4*>(sample + cell * shape.channels + channel);
    }
    SplitPair taps[2][4];
#pragma unroll
    for (int n = 0; n < 2; ++n) {
      float values[kChunk];
      load_floats(filter + (n * 8 + lane() / 4) * shape.channels + channel, values);
#pragma unroll
      for (int i = 0; i < 4; ++i)
        taps[n][i] = split(values[2 * i] * gain, values[2 * i + 1] * gain);
    }
#pragma unroll
    for (int tile = 0; tile < kWarpTiles; ++tile) {
      if (first_cell(tile) >= shape.cells()) break;
      const uint4 upper = cells[tile][0];
      const uint4 lower = cells[tile][1];
      const uint32_t a[2][4] = {{upper.x, lower.x, upper.y, lower.y},
                                {upper.z, lower.z, upper.w, lower.w}};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const SplitPair* const b = taps[i % 2] + i / 2 * 2;
        mma_16x8x16(sums[tile][i % 2], a[i / 2], b[0].high, b[1].high);
        mma_16x8x16(sums[tile][i % 2], a[i / 2], b[0].low, b[1].low);
      }
    }
  }
  const float undo = 1 / gain;
#pragma unroll
  for (int i = 0; i < kWarpTiles * 8; ++i) {
    const int cell = first_cell(i / 8) + i / 2 % 2 * 8 + lane() / 4;
    const int tap = i / 4 % 2 * 8 + lane() % 4 * 2 + i % 2;
    if (cell < shape.cells()) responses.of[tap][cell] = sums[i / 8][i / 4 % 2][i % 4] * undo;
  }
  __syncthreads();  // All responses are in place.
}

__device__ __forceinline__ float score_at(const TapResponses& responses, int side, int row,
                                          int column) {
  float score = 0;
#pragma unroll
  for (int tap = 0; tap < kFilterTaps; ++tap) {
    const int y = row + tap / kFilterSide - kFilterPadding;
    const int x = column + tap % kFilterSide - kFilterPadding;
    const float response =
        responses.of[tap][min(max(y, 0), side - 1) * side + min(max(x, 0), side - 1)];
    score += within(y, side) && within(x, side) ? response : 0;
  }
  return score;
}

// The whole block calls this.
__device__ __forceinline__ void correlate(const Correlate& op) {
  auto& responses = block_shared<TapResponses>();
  const float* const filter = op.filter[target()];
  respond(op.shape, op.sample[target()], filter, filter_gain(op.shape, filter), responses);
  const int side = op.shape.side;
  for (int y = warp(); y < side && lane() < side; y += kCorrelateWarps)
    op.scores[target()][y * side + lane()] = score_at(responses, side, y, lane());
}

}  // namespace faf::ops::cuda
