// One thread for each 16 bytes of the output.
#include "kernels/conv/shrink.h"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kThreads = 256;

__global__ void max_pool_kernel(const __grid_constant__ MaxPool op) {
  const int at = grid_thread() * kChunk;
  if (!enter(op.batch) || at >= op.out.elements()) return;
  const int channels = op.in.channels;
  const int cell = at / channels;
  const Half* const in = op.in.of<Half>(target()) + at % channels +
                         2 * (cell / op.out.width * op.in.width + cell % op.out.width) * channels;
  float largest[kChunk];
  load_halves(in, largest);
#pragma unroll
  for (int i = 1; i < 9; ++i) {
    float values[kChunk];
    load_halves(in + (i / 3 * op.in.width + i % 3) * channels, values);
#pragma unroll
    for (int c = 0; c < kChunk; ++c) largest[c] = fmaxf(largest[c], values[c]);
  }
  store_halves(largest, op.out.of<Half>(target()) + at);
}

__global__ void fold_kernel(const __grid_constant__ FoldPixels op) {
  const int pair = grid_thread();
  if (!enter(op.batch) || pair * kChunk >= op.out.elements()) return;
  const int y = pair / op.in.width * 2 + pair % 2;
  reinterpret_cast<uint4*>(op.out.of<Half>(target()))[pair] = reinterpret_cast<const uint4*>(
      op.in.of<Half>(target()))[y * op.out.width + pair % op.in.width / 2];
}

}  // namespace

void launch(const MaxPool& op, cuda::Context& context) {
  context.launch(max_pool_kernel, op, kThreads, ceil_div(op.out.elements(), kChunk * kThreads));
}

void launch(const FoldPixels& op, cuda::Context& context) {
  context.launch(fold_kernel, op, kThreads, ceil_div(op.out.elements(), kChunk * kThreads));
}

}  // namespace faf::ops
