#include "kernels/score/features.h"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kChunk = 8;
constexpr int kNormaliseThreads = 1024;
constexpr int kProjectWarps = 4;

// One block for each target, since every output needs the whole map's sum.
__global__ void __launch_bounds__(kNormaliseThreads)
    normalise_kernel(const __grid_constant__ NormaliseFeatures op) {
  if (!op.batch.open(target())) return;
  const Half* const in = op.in.of<Half>(target());
  float squares = 0;
  float values[kChunk];
  for (int at = thread() * kChunk; at < op.in.elements(); at += kNormaliseThreads * kChunk) {
    load_halves(in + at, values);
#pragma unroll
    for (const float value : values) squares += value * value;
  }
  const float gain = normalising_gain(BlockTeam::sum(squares), op.in.elements());
  for (int at = thread() * kChunk; at < op.in.elements(); at += kNormaliseThreads * kChunk) {
    load_halves(in + at, values);
#pragma unroll
    for (int c = 0; c < kChunk; ++c) {
      values[c] *= op.factors == nullptr ? gain : gain * op.factors[at % op.in.channels + c];
    }
    store_halves(values, op.out[target()] + at);
  }
}

// One warp for each cell, and two outputs for each lane.
__global__ void project_kernel(const __grid_constant__ Project op) {
  static_assert(kProjectedChannels == 2 * kWarp);
  const int cell = block_x() * kProjectWarps + warp();
  if (!op.batch.open(target()) || cell >= op.cells) return;
  const auto* const weights = reinterpret_cast<const float2*>(op.projection[target()]) + lane();
  float sums[2] = {};
  for (int first = 0; first < op.channels; first += kChunk) {
    float values[kChunk];
    load_halves(op.in[target()] + cell * op.channels + first, values);
#pragma unroll
    for (int c = 0; c < kChunk; ++c) {
      const float2 pair = weights[(first + c) * kWarp];
      sums[0] += values[c] * pair.x;
      sums[1] += values[c] * pair.y;
    }
  }
  store_halves(sums, op.out[target()] + cell * kProjectedChannels + 2 * lane());
}

}  // namespace

void launch(const NormaliseFeatures& op, const cuda::Context& context) {
  context.launch(normalise_kernel, op, kNormaliseThreads);
}

void launch(const Project& op, const cuda::Context& context) {
  context.launch(project_kernel, op, kProjectWarps * kWarp, ceil_div(op.cells, kProjectWarps));
}

}  // namespace faf::ops
