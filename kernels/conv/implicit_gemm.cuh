// Octave convolution as an implicit GEMM on the tensor cores. One launch covers both frequencies,
// the shortcut and every target.
//
// The rows of the product are quads of 2 x 2 output cells, numbered through the whole batch. A warp
// takes 16 quads, as four mma slices, one for each corner. So a lane holds whole quads: an
// upsampled term is computed for one slice and copied to the others, and the output is pooled for
// the next layer, both in registers.
#pragma once

#include "kernels/conv/gemm_loop.cuh"

namespace faf::ops::cuda::gemm {

// A lane finishes a unit at a time: four channels of one quad. Unit u is of the warp's group u / 2,
// and of its first or second eight quads.
template <class T>
__device__ __forceinline__ float4 unit_of(const typename T::Sums& sums, int unit, int corner) {
  const int n = unit / 2 * 2;
  const int i = unit % 2 * 2;
  return {sums[corner][n][i], sums[corner][n][i + 1], sums[corner][n + 1][i],
          sums[corner][n + 1][i + 1]};
}

__device__ __forceinline__ void write_mean(const Output& output, int pool, const Quad& quad,
                                           int channel, const float (&mean)[4]) {
  const Map& map = output.map;
  const int cell = (quad.target * map.height + quad.y) / pool * (map.width / pool) + quad.x / pool;
  if (quad.corners != 0)
    store_halves(mean, output.pooled[pool / 4] + cell * map.channels + channel);
}

// The whole warp calls this.
__device__ __forceinline__ void write_unit(const Output& output, const Quad& quad, int group,
                                           const float4 (&unit)[kCorners]) {
  const Map& map = output.map;
  const int channel = group * kGroupChannels + lane() % 4 * 4;
  if (channel >= map.channels) return;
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
      if (output.relu && values[corner][c] < 0) values[corner][c] = 0;
      mean[c] += values[corner][c] / kCorners;
    }
    if (quad.has(corner)) store_halves(values[corner], map.of<Half>(0) + at(corner));
  }
  if (output.pooled[0] != nullptr) write_mean(output, 2, quad, channel, mean);
  if (output.pooled[1] == nullptr) return;
#pragma unroll
  for (float& value : mean) {
    value += __shfl_xor_sync(kAllLanes, value, 4);
    value = (value + __shfl_xor_sync(kAllLanes, value, 8)) / 4;
  }
  if (lane() / 4 % 4 == 0) write_mean(output, 4, quad, channel, mean);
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
      write_unit(output, quad, place.first_group + T::first_group() + group, unit);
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
    write_unit(output, find_quad(arguments, output, place.first_quad + warp() % 2 * 8 + lane() / 4),
               group, unit);
}

// blockIdx.y is the split.
template <class T>
__global__ void __launch_bounds__(T::kThreads, T::kResidentWarps / T::kWarps)
    conv_kernel(const __grid_constant__ Arguments arguments) {
  // The low tiles have the longest sums, so they start first.
  const int low_tiles = arguments.outputs[kLow].tiles;
  const Output& output = arguments.outputs[block_x() < low_tiles ? kLow : kHigh];
  const int tile = block_x() < low_tiles ? block_x() : block_x() - low_tiles;
  const Place place = {block_x(), tile / output.channel_tiles * T::kQuads,
                       tile % output.channel_tiles * (T::kChannels / kGroupChannels)};
  Pipeline<T> pipeline(output, place.first_group * kGroupChannels,
                       output.steps * block_y() / arguments.splits,
                       output.steps * (block_y() + 1) / arguments.splits);
  // Wide tiles come in large grids, where most blocks start late and many may have nothing to do.
  await_earlier_kernels([&] {
    if (T::kDeep) pipeline.start_weights();
  });
  Quad quads[T::kPasses];
  unsigned corners = 0;
#pragma unroll
  for (int pass = 0; pass < T::kPasses; ++pass) {
    quads[pass] = find_quad(arguments, output,
                            place.first_quad + pass * T::kRowsAtOnce + thread() / T::kChunks);
    corners |= quads[pass].corners;
  }
  if (__syncthreads_or(static_cast<int>(corners)) == 0) {
    commit_copies();
    wait_copies<0>();  // Or they might land in the next block's memory.
    return;
  }

  if (!T::kDeep) pipeline.start_weights();
  typename T::Sums sums = {};
  pipeline.run(quads, sums);
  if constexpr (T::kDeep) {
    finish_deep<T>(arguments, output, place, sums);
  } else {
    finish_wide<T>(arguments, output, place, sums);
  }
}

}  // namespace faf::ops::cuda::gemm
