// Octave convolution as an implicit GEMM on the tensor cores. One launch covers both frequencies,
// the shortcut and every target.
//
// The rows of the product are quads of 2 x 2 output cells, numbered through the whole batch. A warp
// takes 16 quads, as four mma slices, one for each corner. So a lane holds whole quads: an
// upsampled term is computed for one slice and copied to the others, and the output is pooled for
// the next layer, both in registers. The K loop runs through every term, fed by asynchronous
// copies.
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

  using Sums = float[kCorners][2 * kGroups][4];

  struct Stage {
    uint4 cells[kCorners][kQuads][kChunks];
    uint4 weights[kChannels][kChunks];
  };

  union alignas(128) Shared {
    Stage stages[kStages];
    float4 quarters[kDeep ? kWarps : 1][2 * kGroups][kCorners][kWarp];
  };

  __device__ static int first_quad() { return warp() % kQuadWarps * kWarpQuads; }
  __device__ static int first_group() { return warp() / kQuadWarps % kChannelWarps * kGroups; }
  // Spreads the eight rows that ldmatrix reads at once over all the banks.
  __device__ static int swizzle(int row, int chunk) {
    return chunk ^ (row * kChunks / 8 % kChunks);
  }
};

struct Term {
  Map in;  // Already pooled.
  const uint4* weights;
  int size, stride, pad, steps;
  int per_channels, per_size;  // Reciprocals, times 2^kTapShift and rounded up.
  bool upsampled;
};

struct Output {
  Map map, residual;
  Half* pooled;  // If not null, gets the 2 x 2 means.
  const float* bias;
  Term terms[4];
  int steps, upsampled_steps;
  int quads;  // Of one target.
  int channel_tiles, tiles;
  float4* partials;
};

struct Arguments {
  Batch batch;
  Focus focus;
  Output outputs[2];
  bool relu;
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
  const Region cells = arguments.focus.cells(quad.target, output.map);
  if (cells.empty()) return {};
  const Region quads = cells.halved();
  const int index = number - quad.target * output.quads;
  quad.x = 2 * (quads.left + index % quads.width());
  quad.y = 2 * (quads.top + index / quads.width());
#pragma unroll
  for (int corner = 0; corner < kCorners; ++corner)
    quad.corners |= cells.holds(quad.x + corner % 2, quad.y + corner / 2) ? 1U << corner : 0;
  return quad;
}

template <class T>
__device__ __forceinline__ void load_cells(const Term& term, int step,
                                           const Quad (&quads)[T::kPasses],
                                           typename T::Stage& stage) {
  const Map& in = term.in;
  const int chunk = thread() % T::kChunks;
  const int depth = (step * T::kChunks + chunk) * kChunk;
  const int tap = depth / kRowMultiple * term.per_channels >> kTapShift;
  const int tap_y = tap * term.per_size >> kTapShift;
  const int tap_x = tap - tap_y * term.size;
  const int halve = term.upsampled ? 1 : 0;
#pragma unroll
  for (int pass = 0; pass < T::kPasses; ++pass) {
    const Quad& quad = quads[pass];
    const int row = pass * T::kRowsAtOnce + thread() / T::kChunks;
    const int top = (quad.y >> halve) * term.stride + tap_y - term.pad;
    const int left = (quad.x >> halve) * term.stride + tap_x - term.pad;
    const int first =
        ((quad.target * in.height + top) * in.width + left - tap) * in.channels + depth;
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      if (term.upsampled && corner > 0) break;
      const int down = corner / 2 * term.stride;
      const int across = corner % 2 * term.stride;
      const bool inside = (term.upsampled ? quad.corners != 0 : quad.has(corner)) &&
                          tap_y < term.size && within(top + down, in.height) &&
                          within(left + across, in.width);
      const int at = inside ? first + (down * in.width + across) * in.channels : 0;
      // Neighbouring taps read the same cells again, so these go through L1.
      copy_async<true>(&stage.cells[corner][row][T::swizzle(row, chunk)],
                       reinterpret_cast<const uint4*>(in.of<Half>(0) + at), inside);
    }
  }
}

template <class T>
__device__ __forceinline__ void load_weights(const Term& term, int step, int first_channel,
                                             int channels, typename T::Stage& stage) {
  constexpr int kUnitChunks = kUnitDepth / kChunk;
  const int chunk = thread() % T::kChunks;
  const int unit = (step * T::kChunks + chunk) / kUnitChunks;
#pragma unroll
  for (int first = 0; first < T::kChannels; first += T::kRowsAtOnce) {
    const int row = first + thread() / T::kChunks;
    const bool inside = first_channel + row < channels;
    const int at = (unit * channels + first_channel + row) * kUnitChunks + chunk % kUnitChunks;
    copy_async(&stage.weights[row][T::swizzle(row, chunk)], term.weights + (inside ? at : 0),
               inside);
  }
}

template <class T>
__device__ __forceinline__ void multiply(const typename T::Stage& stage, bool one_corner,
                                         typename T::Sums& sums) {
#pragma unroll
  for (int k = 0; k < (T::kDeep ? 1 : 2); ++k) {
    const int chunk = 2 * (T::kDeep ? warp() : k);
    uint32_t b[T::kGroups][4];
#pragma unroll
    for (int group = 0; group < T::kGroups; ++group) {
      const int row = (T::first_group() + group) * kGroupChannels + lane() / 16 * 8 + lane() % 8;
      load_matrices(b[group], &stage.weights[row][T::swizzle(row, chunk + lane() / 8 % 2)]);
    }
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      if (one_corner && corner > 0) break;
      uint32_t a[4];
      const int row = T::first_quad() + lane() % 16;
      load_matrices(a, &stage.cells[corner][row][T::swizzle(row, chunk + lane() / 16)]);
#pragma unroll
      for (int n = 0; n < 2 * T::kGroups; ++n)
        mma_16x8x16(sums[corner][n], a, b[n / 2][n % 2 * 2], b[n / 2][n % 2 * 2 + 1]);
    }
  }
}

template <class T>
__device__ __forceinline__ void upsample(typename T::Sums& sums) {
#pragma unroll
  for (int corner = 1; corner < kCorners; ++corner) {
#pragma unroll
    for (int i = 0; i < 8 * T::kGroups; ++i) sums[corner][i / 4][i % 4] = sums[0][i / 4][i % 4];
  }
}

// Runs the steps from `first` up to `end`, counted through all the terms.
template <class T>
__device__ __forceinline__ void sum_steps(const Output& output, const Quad (&quads)[T::kPasses],
                                          int first_channel, int first, int end,
                                          typename T::Sums& sums) {
  auto& stages = block_shared<typename T::Shared>().stages;
  int term = 0;
  int term_step = first;
  while (term_step >= output.terms[term].steps) term_step -= output.terms[term++].steps;
  const int count = end - first;
  const int upsampled = min(output.upsampled_steps - first, count);
  for (int step = 1 - T::kStages; step < count; ++step) {
    if (step >= 0) {
      wait_copies<T::kStages - 2>();
      __syncthreads();  // This step has landed, and the stage of the last one is free.
    }
    const int ahead = step + T::kStages - 1;
    if (ahead < count) {
      load_weights<T>(output.terms[term], term_step, first_channel, output.map.channels,
                      stages[ahead % T::kStages]);
      load_cells<T>(output.terms[term], term_step, quads, stages[ahead % T::kStages]);
      if (++term_step == output.terms[term].steps) {
        ++term;
        term_step = 0;
      }
    }
    commit_copies();
    if (step >= 0) {
      multiply<T>(stages[step % T::kStages], step < upsampled, sums);
      if (step + 1 == upsampled) upsample<T>(sums);
    }
  }
}

// A lane finishes a unit at a time: four channels of one quad. Unit u is of the warp's group u / 2,
// and of its first or second eight quads.
template <class T>
__device__ __forceinline__ float4 unit_of(const typename T::Sums& sums, int unit, int corner) {
  const int n = unit / 2 * 2;
  const int i = unit % 2 * 2;
  return {sums[corner][n][i], sums[corner][n][i + 1], sums[corner][n + 1][i],
          sums[corner][n + 1][i + 1]};
}

__device__ __forceinline__ void write_unit(const Output& output, bool relu, const Quad& quad,
                                           int group, const float4 (&unit)[kCorners]) {
  const Map& map = output.map;
  const int channel = group * kGroupChannels + lane() % 4 * 4;
  if (quad.corners == 0 || channel >= map.channels) return;
  const float4 bias = *reinterpret_cast<const float4*>(output.bias + channel);
  const int first =
      ((quad.target * map.height + quad.y) * map.width + quad.x) * map.channels + channel;
  const auto at = [&](int corner) {
    return first + (corner / 2 * map.width + corner % 2) * map.channels;
  };
  // All loads come before any store, which the compiler could not move them past.
  float values[kCorners][4];
#pragma unroll
  for (int corner = 0; corner < kCorners; ++corner) {
    unpack(plus(unit[corner], bias), values[corner]);
    if (output.residual && quad.has(corner))
      add_halves(output.residual.of<Half>(0) + at(corner), 1, values[corner]);
  }
  float mean[4] = {};
#pragma unroll
  for (int corner = 0; corner < kCorners; ++corner) {
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      if (relu && values[corner][c] < 0) values[corner][c] = 0;
      mean[c] += values[corner][c] / kCorners;
    }
    if (quad.has(corner)) store_halves(values[corner], map.of<Half>(0) + at(corner));
  }
  if (output.pooled != nullptr) {
    const int cell = (quad.target * map.height + quad.y) / 2 * (map.width / 2) + quad.x / 2;
    store_halves(mean, output.pooled + cell * map.channels + channel);
  }
}

// Where a block's tile lies.
struct Place {
  int tile, first_quad, first_group;
};

template <class T>
__device__ __forceinline__ void finish_wide(const Arguments& arguments, const Output& output,
                                            const Place& place, const typename T::Sums& sums) {
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const Quad quad =
        find_quad(arguments, output, place.first_quad + T::first_quad() + half * 8 + lane() / 4);
#pragma unroll
    for (int group = 0; group < T::kGroups; ++group) {
      float4 unit[kCorners];
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner)
        unit[corner] = unit_of<T>(sums, 2 * group + half, corner);
      write_unit(output, arguments.relu, quad, place.first_group + T::first_group() + group, unit);
    }
  }
}

// Warp u adds up unit u: first the four warps' quarters, then the splits' sums, in a fixed order.
template <class T>
__device__ __forceinline__ void finish_deep(const Arguments& arguments, const Output& output,
                                            const Place& place, const typename T::Sums& sums) {
  constexpr int kUnits = 2 * T::kGroups;
  auto& quarters = block_shared<typename T::Shared>().quarters;
  __syncthreads();  // The quarters overwrite the stages.
#pragma unroll
  for (int i = 0; i < kUnits * kCorners; ++i)
    quarters[warp()][i / kCorners][i % kCorners][lane()] =
        unit_of<T>(sums, i / kCorners, i % kCorners);
  __syncthreads();  // All quarters are in place.
  const int group = place.first_group + warp() / 2;
  const int groups = output.map.channels / kGroupChannels;
  const bool has_unit = warp() < kUnits && group < groups;
  float4 unit[kCorners] = {};
#pragma unroll
  for (int i = 0; i < T::kWarps * kCorners; ++i) {
    if (has_unit)
      unit[i % kCorners] =
          plus(unit[i % kCorners], quarters[i / kCorners][warp()][i % kCorners][lane()]);
  }
  if (arguments.splits > 1) {
    const int number = (place.first_quad / kWarpQuads * groups + group) * 2 + warp() % 2;
    float4* const partials =
        output.partials + number * arguments.splits * kCorners * kWarp + lane();
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      if (has_unit) partials[(block_y() * kCorners + corner) * kWarp] = unit[corner];
      unit[corner] = {};
    }
    if (!arrives_last(arguments.arrivals + place.tile, arguments.splits)) return;
    for (int split = 0; split < arguments.splits && has_unit; ++split) {
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner)
        unit[corner] = plus(unit[corner], __ldcg(partials + (split * kCorners + corner) * kWarp));
    }
  }
  if (has_unit)
    write_unit(output, arguments.relu,
               find_quad(arguments, output, place.first_quad + warp() % 2 * 8 + lane() / 4), group,
               unit);
}

// blockIdx.y is the split.
template <class T>
__global__ void __launch_bounds__(T::kThreads)
    conv_kernel(const __grid_constant__ Arguments arguments) {
  await_earlier_kernels();
  // The low tiles have the longest sums, so they start first.
  const int low_tiles = arguments.outputs[kLow].tiles;
  const Output& output = arguments.outputs[block_x() < low_tiles ? kLow : kHigh];
  const int tile = block_x() < low_tiles ? block_x() : block_x() - low_tiles;
  const Place place = {block_x(), tile / output.channel_tiles * T::kQuads,
                       tile % output.channel_tiles * (T::kChannels / kGroupChannels)};
  Quad quads[T::kPasses];
  unsigned corners = 0;
#pragma unroll
  for (int pass = 0; pass < T::kPasses; ++pass) {
    quads[pass] = find_quad(arguments, output,
                            place.first_quad + pass * T::kRowsAtOnce + thread() / T::kChunks);
    corners |= quads[pass].corners;
  }
  if (__syncthreads_or(static_cast<int>(corners)) == 0) return;

  typename T::Sums sums = {};
  sum_steps<T>(output, quads, place.first_group * kGroupChannels,
               output.steps * block_y() / arguments.splits,
               output.steps * (block_y() + 1) / arguments.splits, sums);
  if constexpr (T::kDeep) {
    finish_deep<T>(arguments, output, place, sums);
  } else {
    finish_wide<T>(arguments, output, place, sums);
  }
}

}  // namespace faf::ops::cuda::gemm
