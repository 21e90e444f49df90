// One block for each slot correlates and transposes while the sample is in cache. A second kernel
// adds the slots up: atomics would save that launch, but their order would vary from run to run.
#include "kernels/learn/filter_product.h"

#include "kernels/score/correlate.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kWarps = kCorrelateThreads / kWarp;
constexpr int kGroupChannels = 2 * kWarp;
constexpr int kMaxPaddedSide = kMaxSampleSide + kFilterSide - 1;
constexpr int kSumThreads = 1024;

struct ProductShared {
  union {
    TapResponses responses;
    float warp_sums[kWarps][2 * kFilterTaps][kWarp];  // At lane ^ row, against bank conflicts.
  };
  float signals[kMaxPaddedSide * kMaxPaddedSide];
};

// The signal of cell (y, x) lies at (y + 1, x + 1), inside a border of zeros.
__device__ __forceinline__ void write_signals(const FilterProduct& op, int slot,
                                              ProductShared& shared) {
  const int side = op.memory.shape.side;
  const int padded_side = side + kFilterSide - 1;
  for (int at = thread(); at < padded_side * padded_side; at += kCorrelateThreads) {
    const int y = at / padded_side - 1;
    const int x = at % padded_side - 1;
    const bool inside = y >= 0 && y < side && x >= 0 && x < side;
    const int cell = y * side + x;
    shared.signals[at] =
        inside ? cell_signal(op, target(), slot, cell, score_at(shared.responses, side, cell)) : 0;
  }
  __syncthreads();
}

// The transposed correlation for 64 channels: two for each lane, with the cells shared among the
// warps.
__device__ __forceinline__ void transpose_group(SampleShape shape, const Half* channels,
                                                ProductShared& shared, float* out) {
  const int padded_side = shape.side + kFilterSide - 1;
  float sums[2][kFilterTaps] = {};
  for (int cell = warp(); cell < shape.cells(); cell += kWarps) {
    float values[2];
    load_halves(channels + cell * shape.channels + 2 * lane(), values);
    const float* const last = shared.signals + (cell / shape.side + kFilterSide - 1) * padded_side +
                              cell % shape.side + kFilterSide - 1;
#pragma unroll
    for (int tap = 0; tap < kFilterTaps; ++tap) {
      const float signal = last[-(tap / kFilterSide * padded_side + tap % kFilterSide)];
      sums[0][tap] += values[0] * signal;
      sums[1][tap] += values[1] * signal;
    }
  }
#pragma unroll
  for (int i = 0; i < 2 * kFilterTaps; ++i)
    shared.warp_sums[warp()][i][lane() ^ i] = sums[i / kFilterTaps][i % kFilterTaps];
  __syncthreads();
  for (int at = thread(); at < kGroupChannels * kFilterTaps; at += kCorrelateThreads) {
    const int row = at % (2 * kFilterTaps);
    float sum = 0;
#pragma unroll
    for (int w = 0; w < kWarps; ++w)
      sum += shared.warp_sums[w][row][(at / (2 * kFilterTaps)) ^ row];
    out[at] = sum;
  }
  __syncthreads();
}

__global__ void __launch_bounds__(kCorrelateThreads)
    slot_kernel(const __grid_constant__ FilterProduct op) {
  const int slot = block_x();
  if (!op.batch.open(target()) || op.memory.weights[target()][slot] == 0) return;
  const SampleShape shape = op.memory.shape;
  const Half* const sample = op.memory.samples[target()] + slot * shape.elements();
  auto& shared = block_shared<ProductShared>();
  respond(shape, sample, op.filter[target()], shared.responses);
  write_signals(op, slot, shared);
  float* const partial = op.partials[target()] + slot * shape.filter_elements();
  for (int first = 0; first < shape.channels; first += kGroupChannels) {
    transpose_group(shape, sample + first, shared, partial + first * kFilterTaps);
  }
}

struct SlotSums {
  float of[kSumThreads / kWarp][kWarp + 1];
};

// A block adds up 32 elements; its warps share out the slots.
__global__ void __launch_bounds__(kSumThreads)
    sum_kernel(const __grid_constant__ FilterProduct op) {
  if (!op.batch.open(target())) return;
  const float* const partials = op.partials[target()] + block_x() * kWarp + lane();
  float sum = 0;
  for (int slot = warp(); slot < op.memory.slots; slot += kSumThreads / kWarp) {
    if (op.memory.weights[target()][slot] != 0)
      sum += partials[slot * op.memory.shape.filter_elements()];
  }
  auto& sums = block_shared<SlotSums>();
  sums.of[warp()][lane()] = sum;
  __syncthreads();
  const float total = warp_sum(sums.of[lane()][warp()]);
  if (lane() == 0) op.out[target()][block_x() * kWarp + warp()] = total;
}

}  // namespace

void launch(const FilterProduct& op, const cuda::Context& context) {
  context.launch(slot_kernel, op, kCorrelateThreads, op.memory.slots);
  context.launch(sum_kernel, op, kSumThreads, op.memory.shape.filter_elements() / kWarp);
}

}  // namespace faf::ops
