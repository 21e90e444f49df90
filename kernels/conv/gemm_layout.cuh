// The implicit GEMM's tiles and arguments, and which cells each of its rows stands for.
#pragma once

#include "kernels/conv/cuda_weights.h"
#include "kernels/conv/octave_conv.h"
#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops::cuda::gemm {

inline constexpr int kCorners = 4;
inline constexpr int kWarpQuads = 16;
inline constexpr int kTapShift = 20;

// A step of the K loop is 32 values deep, or 64 where four warps share it.
constexpr int step_depth(bool deep) { return deep ? 2 * kUnitDepth : kUnitDepth; }

// In a deep tile the warps share out K, which keeps them busy on small maps. In a wide one they
// share out quads and channels. All tiles of one kind add in the same order, and so give equal
// bits.
template <bool kIsDeep, int kQuadWarps, int kChannelWarps, int kWarpGroups, int kStageCount>
struct Tile {
  static constexpr bool kDeep = kIsDeep;
  static constexpr int kGroups = kWarpGroups;
  static constexpr int kStages = kStageCount;
  static constexpr int kWarps = kDeep ? 4 : kQuadWarps * kChannelWarps;
  static constexpr int kThreads = kWarps * kWarp;
  static constexpr int kQuads = kQuadWarps * kWarpQuads;
  static constexpr int kChannels = kChannelWarps * kGroups * kGroupChannels;
  static constexpr int kChunks = step_depth(kDeep) / kChunk;
  static constexpr int kRowsAtOnce = kThreads / kChunks;
  static constexpr int kPasses = kQuads / kRowsAtOnce;
  // Warps that a multiprocessor's registers must hold: as many as fit without spilling.
  static constexpr int kResidentWarps = kDeep ? 24 - 4 * kGroups : 16 - 2 * kGroups;

  using Sums = float[kCorners][2 * kGroups][4];

  struct Stage {
    uint4 cells[kCorners][kQuads * kChunks];
    uint4 weights[kChannels * kChunks];
  };

  union alignas(128) Shared {
    Stage stages[kStages];
    float4 quarters[kDeep ? kWarps : 1][2 * kGroups][kCorners][kWarp];
  };

  __device__ static int first_quad() { return warp() % kQuadWarps * kWarpQuads; }
  __device__ static int first_group() { return warp() / kQuadWarps % kChannelWarps * kGroups; }
  // A chunk's place. It spreads the eight rows that ldmatrix reads at once over all the banks.
  __device__ static int swizzled(int row, int chunk) {
    return row * kChunks + (chunk ^ (row * kChunks / 8 % kChunks));
  }
};

struct Term {
  Map in;  // Already pooled.
  const uint4* weights;
  int size, stride, pad, steps;
  int across, down;            // Chunks from one corner's cell to the next.
  int to_next_row;             // Chunks that lie between two rows of taps.
  int per_channels, per_size;  // Reciprocals, times 2^kTapShift and rounded up.
  bool upsampled;
};

struct Output {
  Map map, residual;
  Focus focus;
  Half* pooled[2];  // Each that is not null gets means: of 2 x 2 cells, and of 4 x 4.
  const float* bias;
  bool relu;
  Term terms[4];
  int steps, upsampled_steps;
  int quads;  // Of one target.
  int channel_tiles, tiles;
  float4* partials;
};

struct Arguments {
  Batch batch;
  Output outputs[2];   // A layer's two frequencies, or two layers that have one each.
  int splits;          // Blocks that share a tile's K loop. The last to finish adds them up.
  unsigned* arrivals;  // For each tile.
};

struct Quad {
  int target, x, y;
  unsigned corners;  // A bit for each one that is to be made.

  __device__ bool has(int corner) const { return (corners >> corner & 1U) != 0; }
};

__device__ __forceinline__ Quad find_quad(const Arguments& arguments, const Output& output,
                                          int number) {
  Quad quad = {number / output.quads, 0, 0, 0};
  if (quad.target >= arguments.batch.size || !arguments.batch.open(quad.target)) return {};
  const Region cells = output.focus.cells(quad.target, output.map);
  if (cells.empty()) return {};
  const Region quads = cells.halved();
  const int index = number - quad.target * output.quads;
  // Quads go row by row. For 4 x 4 means, squares of four quads do.
  const int squares = output.pooled[1] != nullptr ? 1 : 0;
  const int number_in_rows = index >> 2 * squares;
  const int width = quads.width() >> squares;
  quad.x = 2 * (quads.left + (number_in_rows % width << squares) + (index & squares));
  quad.y = 2 * (quads.top + (number_in_rows / width << squares) + (index >> 1 & squares));
#pragma unroll
  for (int corner = 0; corner < kCorners; ++corner)
    quad.corners |= cells.holds(quad.x + corner % 2, quad.y + corner / 2) ? 1U << corner : 0;
  return quad;
}

}  // namespace faf::ops::cuda::gemm
