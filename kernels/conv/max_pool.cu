// One thread for each 16 bytes of the output.
#include "kernels/conv/max_pool.h"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kThreads = 256;
constexpr int kChunk = 8;

__global__ void max_pool_kernel(const __grid_constant__ MaxPool op) {
  const int at = grid_thread() * kChunk;
  if (!op.batch.open(target()) || at >= op.out.elements()) return;
  const int pixel = at / op.out.channels;
  const Half* const in = op.in.of<Half>(target()) + at % op.out.channels;
  float largest[kChunk];
#pragma unroll
  for (int tap = 0; tap < 9; ++tap) {
    // A clamped tap repeats one that is inside, which leaves the maximum as it is.
    const int y = min(max(pixel / op.out.width * 2 + tap / 3 - 1, 0), op.in.height - 1);
    const int x = min(max(pixel % op.out.width * 2 + tap % 3 - 1, 0), op.in.width - 1);
    float values[kChunk];
    load_halves(in + (y * op.in.width + x) * op.in.channels, values);
#pragma unroll
    for (int c = 0; c < kChunk; ++c)
      largest[c] = tap == 0 ? values[c] : fmaxf(largest[c], values[c]);
  }
  store_halves(largest, op.out.of<Half>(target()) + at);
}

}  // namespace

void launch(const MaxPool& op, const cuda::Context& context) {
  context.launch(max_pool_kernel, op, kThreads, ceil_div(op.out.elements() / kChunk, kThreads));
}

}  // namespace faf::ops
