// A block takes every 64th slot: it correlates the sample and then transposes it, both on the
// tensor cores, while the sample is in cache. The last block to finish adds up the blocks' sums and
// takes the solver's step, so an iteration is one launch. Float atomics would make the order vary.
//
// On most frames no target trains. So the grid only fills the card once, and its teams of blocks
// take the open targets in turn.
#include "kernels/learn/filter_product.h"

#include <algorithm>

#include "kernels/learn/conjugate_gradient.cuh"
#include "kernels/score/correlate.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

// Channels that a warp transposes. The warps of a group share its cells.
constexpr int kGroup = 64;
constexpr int kSegment = 8;  // Cells of one row. Two segments are a step of the product.
// The signal of cell (y, x) lies at (y + 1, x + 1) inside zeros. Two rows fill different banks.
constexpr int kSignalPitch = 48;

struct Arguments : FilterProduct {
  int teams;
  unsigned* arrivals;  // For each target.
};

struct ProductShared {
  union {
    TapResponses responses;
    float4 warp_sums[kCorrelateWarps][8][kWarp];
  };
  float signals[(kMaxSampleSide + kFilterSide) * kSignalPitch];
};

// [channel tile][4]. Tile j's column n is channel 8 n + j of the group, and the rows are the taps.
using TapSums = float[8][4];

// Returns the gain that fits the signals into halves.
__device__ __forceinline__ float write_signals(const FilterProduct& op, int target, int slot,
                                               ProductShared& shared) {
  const int side = op.memory.shape.side;
  const SlotSignals signal_of(op, target, slot);
  float largest = 0;
  for (int y = warp(); y < side && lane() < side; y += kCorrelateWarps) {
    const float signal = signal_of(y * side + lane(), score_at(shared.responses, side, y, lane()));
    shared.signals[(y + 1) * kSignalPitch + lane() + 1] = signal;
    largest = fmaxf(largest, fabsf(signal));
  }
  return gain_for_halves(BlockTeam::largest(largest));  // Its barrier publishes the signals.
}

// A lane's two cells of a segment: their signals for its two taps, and its eight channels of each.
struct Segment {
  SplitPair signals[2];
  uint4 cells[2];

  __device__ Segment(SampleShape shape, const Half* channels, const float* plane, float gain,
                     int number) {
    const int across = ceil_div(shape.side, kSegment);
    const int y = min(number / across, shape.side - 1);
    const int x = number % across * kSegment + lane() % 4 * 2;
    const int tap = lane() / 4;
    const float* const first = plane + (y + kFilterSide - 1 - tap / kFilterSide) * kSignalPitch +
                               x + kFilterSide - 1 - tap % kFilterSide;
    float factors[2];
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      cells[i] = *reinterpret_cast<const uint4*>(
          channels + (y * shape.side + min(x + i, shape.side - 1)) * shape.channels);
      factors[i] = number / across < shape.side && x + i < shape.side ? gain : 0;
    }
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const float* const pair = first - 2 * i * kSignalPitch;
      signals[i] = split(pair[0] * factors[0], pair[1] * factors[1]);
    }
  }

  // Channel j of both cells.
  __device__ uint32_t channel(int j) const {
    const auto word = [j](const uint4& cell) {
      return j < 4 ? (j < 2 ? cell.x : cell.y) : (j < 6 ? cell.z : cell.w);
    };
    return __byte_perm(word(cells[0]), word(cells[1]), j % 2 == 0 ? 0x5410 : 0x7632);
  }
};

__device__ __forceinline__ void add_transposed(SampleShape shape, const Half* sample,
                                               const float* plane, float gain, TapSums& total) {
  const int groups = shape.channels / kGroup;
  const Half* const channels = sample + warp() % groups * kGroup + lane() / 4 * kChunk;
  const int segments = shape.side * ceil_div(shape.side, kSegment);
  TapSums sums = {};
#pragma unroll 2
  for (int number = warp() / groups * 2; number < segments;
       number += kCorrelateWarps / groups * 2) {
    const Segment first(shape, channels, plane, gain, number);
    const Segment second(shape, channels, plane, gain, number + 1);
    const uint32_t high[4] = {first.signals[0].high, first.signals[1].high, second.signals[0].high,
                              second.signals[1].high};
    const uint32_t low[4] = {first.signals[0].low, first.signals[1].low, second.signals[0].low,
                             second.signals[1].low};
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      mma_16x8x16(sums[j], high, first.channel(j), second.channel(j));
      mma_16x8x16(sums[j], low, first.channel(j), second.channel(j));
    }
  }
  const float undo = 1 / gain;
#pragma unroll
  for (int i = 0; i < 32; ++i) total[i / 4][i % 4] += sums[i / 4][i % 4] * undo;
}

// Partial sums stay in the order of the fragments: [group][value][tiles 0 to 3, or 4 to 7][lane].
__device__ __forceinline__ void write_partial(SampleShape shape, const TapSums& sums,
                                              ProductShared& shared, float4* partial) {
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const int j = i % 2 * 4;
    const float4 values = {sums[j][i / 2], sums[j + 1][i / 2], sums[j + 2][i / 2],
                           sums[j + 3][i / 2]};
    shared.warp_sums[warp()][i][lane()] = values;
  }
  __syncthreads();  // All warps' sums are in place.
  const int groups = shape.channels / kGroup;
  for (int group = 0; group < groups; ++group) {
    float4 sum = {};
    for (int other = group; other < kCorrelateWarps; other += groups)
      sum = plus(sum, shared.warp_sums[other][warp()][lane()]);
    partial[group * kCorrelateThreads + thread()] = sum;
  }
}

__device__ __forceinline__ void add_partials(const FilterProduct& op, int target) {
  const SampleShape shape = op.memory.shape;
  const auto* const partials = reinterpret_cast<const float4*>(op.partials[target]) + thread();
  const int value = warp() / 2;
  const int tap = value / 2 * 8 + lane() / 4;
  const int channel = (lane() % 4 * 2 + value % 2) * 8 + warp() % 2 * 4;
  for (int group = 0; group < shape.channels / kGroup; ++group) {
    float4 sum = {};
#pragma unroll 16
    for (int block = 0; block < op.partial_count(); ++block)
      sum = plus(sum, __ldcg(partials + block * (shape.filter_elements() / 4) +
                             group * kCorrelateThreads));
    *reinterpret_cast<float4*>(op.out[target] + tap * shape.channels + group * kGroup + channel) =
        sum;
  }
}

__device__ __forceinline__ void serve(const Arguments& op, int target) {
  const SampleShape shape = op.memory.shape;
  auto& shared = block_shared<ProductShared>();
  for (int i = thread(); i < (shape.side + kFilterSide) * kSignalPitch; i += kCorrelateThreads)
    shared.signals[i] = 0;
  const float gain = filter_gain(shape, op.filter[target]);
  TapSums sums = {};
  for (int slot = block_x(); slot < op.memory.slots; slot += op.partial_count()) {
    if (op.memory.weights[target][slot] == 0) continue;
    const Half* const sample = op.memory.samples[target] + slot * shape.elements();
    respond(shape, sample, op.filter[target], gain, shared.responses);
    add_transposed(shape, sample, shared.signals, write_signals(op, target, slot, shared), sums);
  }
  write_partial(
      shape, sums, shared,
      reinterpret_cast<float4*>(op.partials[target] + block_x() * shape.filter_elements()));
  if (!arrives_last(op.arrivals + target, op.partial_count())) return;
  add_partials(op, target);
  if (op.then.count() == 0) return;
  __syncthreads();  // The product is complete.
  take_step(op.then, target);
}

// blockIdx.y is the team.
__global__ void __launch_bounds__(kCorrelateThreads)
    product_kernel(const __grid_constant__ Arguments op) {
  await_earlier_kernels();
  int turn = block_y();
  for (int first = 0; first < op.batch.size; first += kWarp) {
    const int mine = first + lane();
    unsigned open = __ballot_sync(kAllLanes, mine < op.batch.size && op.batch.open(mine) ? 1 : 0);
    for (; open != 0; open &= open - 1) {
      if (turn-- > 0) continue;
      turn = op.teams - 1;
      serve(op, first + __ffs(static_cast<int>(open)) - 1);
    }
  }
}

}  // namespace

void launch(const FilterProduct& op, cuda::Context& context) {
  // A block takes most of a multiprocessor's registers.
  const int teams = std::clamp(context.multiprocessors() / op.partial_count(), 1, op.batch.size);
  context.add({product_kernel, Arguments{op, teams, context.allocate<unsigned>(op.batch.size)},
               kCorrelateThreads, dim3(op.partial_count(), teams)});
}

}  // namespace faf::ops
