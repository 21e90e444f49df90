// Correlation in two stages, so that a sample is read once: each cell's response to all 16 taps,
// then for each score the sum of 16 shifted responses.
#pragma once

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"
#include "kernels/score/correlate.h"

namespace faf::ops::cuda {

// One thread for each cell of the default 18 x 18 sample.
inline constexpr int kCorrelateThreads = 11 * kWarp;

struct TapResponses {
  float of[kFilterTaps][kMaxSampleSide * kMaxSampleSide];
};

// The whole block calls this. It ends with a barrier.
__device__ __forceinline__ void respond(SampleShape shape, const Half* sample, const float* filter,
                                        TapResponses& responses) {
  constexpr int kChunk = 8;
  for (int cell = thread(); cell < shape.cells(); cell += kCorrelateThreads) {
    float sums[kFilterTaps] = {};
    for (int first = 0; first < shape.channels; first += kChunk) {
      float values[kChunk];
      load_halves(sample + cell * shape.channels + first, values);
#pragma unroll
      for (int c = 0; c < kChunk; ++c) {
#pragma unroll
        for (int tap = 0; tap < kFilterTaps; tap += 4) {
          const float4 w =
              *reinterpret_cast<const float4*>(filter + (first + c) * kFilterTaps + tap);
          sums[tap] += values[c] * w.x;
          sums[tap + 1] += values[c] * w.y;
          sums[tap + 2] += values[c] * w.z;
          sums[tap + 3] += values[c] * w.w;
        }
      }
    }
#pragma unroll
    for (int tap = 0; tap < kFilterTaps; ++tap) responses.of[tap][cell] = sums[tap];
  }
  __syncthreads();
}

__device__ __forceinline__ float score_at(const TapResponses& responses, int side, int cell) {
  float score = 0;
#pragma unroll
  for (int tap = 0; tap < kFilterTaps; ++tap) {
    const int y = cell / side + tap / kFilterSide - kFilterReach;
    const int x = cell % side + tap % kFilterSide - kFilterReach;
    if (y >= 0 && y < side && x >= 0 && x < side) score += responses.of[tap][y * side + x];
  }
  return score;
}

}  // namespace faf::ops::cuda
