#include "kernels/score/features.h"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kNormaliseThreads = 1024;
constexpr int kProjectWarps = 4;

// One block for each target, since every output needs the whole map's sum.
__global__ void __launch_bounds__(kNormaliseThreads)
    normalise_kernel(const __grid_constant__ NormaliseFeatures op) {
  if (!enter(op.batch)) return;
  const Half* const in = op.in.of<Half>(target());
  float squares = 0;
  float values[kChunk];
#pragma unroll 4
  for (int at = thread() * kChunk; at < op.in.elements(); at += kNormaliseThreads * kChunk) {
    load_halves(in + at, values);
#pragma unroll
    for (const float value : values) squares += value * value;
  }
  const float gain = normalising_gain(BlockTeam::sum(squares), op.in.elements());
  for (int at = thread() * kChunk; at < op.in.elements(); at += kNormaliseThreads * kChunk) {
    load_halves(in + at, values);
    float factors[kChunk] = {1, 1, 1, 1, 1, 1, 1, 1};
    if (op.factors != nullptr) load_floats(op.factors + at % op.in.channels, factors);
#pragma unroll
    for (int c = 0; c < kChunk; ++c) values[c] *= gain * factors[c];
    store_halves(values, op.out[target()] + at);
  }
}

// A block makes 16 cells on the tensor cores, and each warp 16 of their channels. Depth and columns
// are dealt out so that every lane reads and writes neighbouring values.
__global__ void project_kernel(const __grid_constant__ Project op) {
  static_assert(kProjectedChannels == 16 * kProjectWarps);
  if (!enter(op.batch)) return;
  const int cells[2] = {block_x() * 16 + lane() / 4, block_x() * 16 + lane() / 4 + 8};
  const float* const columns = op.projection[target()] + warp() * 16 + lane() / 4 * 2;
  float sums[2][4] = {};
#pragma unroll 8
  for (int channel = lane() % 4 * 4; channel < op.channels; channel += 16) {
    Halves<4> in[2];
    float2 weights[4];
#pragma unroll
    for (int i = 0; i < 2; ++i)
      in[i] = *reinterpret_cast<const Halves<4>*>(
          op.in[target()] + min(cells[i], op.cells - 1) * op.channels + channel);
#pragma unroll
    for (int i = 0; i < 4; ++i)
      weights[i] = *reinterpret_cast<const float2*>(columns + (channel + i) * kProjectedChannels);
    const uint32_t a[4] = {in[0].pairs[0], in[1].pairs[0], in[0].pairs[1], in[1].pairs[1]};
    mma_16x8x16(sums[0], a, pack_halves(weights[0].x, weights[1].x),
                pack_halves(weights[2].x, weights[3].x));
    mma_16x8x16(sums[1], a, pack_halves(weights[0].y, weights[1].y),
                pack_halves(weights[2].y, weights[3].y));
  }
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const float out[4] = {sums[0][2 * i], sums[1][2 * i], sums[0][2 * i + 1], sums[1][2 * i + 1]};
    if (cells[i] < op.cells)
      store_halves(out,
                   op.out[target()] + cells[i] * kProjectedChannels + warp() * 16 + lane() % 4 * 4);
  }
}

}  // namespace

void launch(const NormaliseFeatures& op, cuda::Context& context) {
  context.launch(normalise_kernel, op, kNormaliseThreads);
}

void launch(const Project& op, cuda::Context& context) {
  context.launch(project_kernel, op, kProjectWarps * kWarp, ceil_div(op.cells, 16));
}

}  // namespace faf::ops
