// A block makes 16 x 16 elements, one for each thread, from slabs of the factors in shared memory.
// Each factor is read along whichever of its axes is contiguous.
#include "kernels/linear/mat_mul.h"

#include "kernels/cuda/block.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kSide = 16;
constexpr int kThreads = kSide * kSide;
constexpr int kDepth = 64;

// [16][depth]. With this pitch, neither way of filling it has bank conflicts.
using Slab = float[kSide][kDepth + 2];

struct Slabs {
  Slab a, b;
};

// `across` counts rows of a, or columns of b.
__device__ __forceinline__ void fill(Slab& slab, const float* values, int across, int across_step,
                                     int depth, int depth_step) {
#pragma unroll
  for (int i = thread(); i < kSide * kDepth; i += kThreads) {
    const int line = depth_step == 1 ? i / kDepth : i % kSide;
    const int k = depth_step == 1 ? i % kDepth : i / kSide;
    slab[line][k] = line < across && k < depth ? values[line * across_step + k * depth_step] : 0;
  }
}

__global__ void __launch_bounds__(kThreads) mat_mul_kernel(const __grid_constant__ MatMul op) {
  if (!enter(op.batch)) return;
  auto& slabs = block_shared<Slabs>();
  const int top = block_y() * kSide;
  const int left = block_x() * kSide;
  float sum = 0;
  for (int first = 0; first < op.a.columns; first += kDepth) {
    const int depth = min(op.a.columns - first, kDepth);
    fill(slabs.a, op.a.values[target()] + top * op.a.row_step + first * op.a.column_step,
         op.a.rows - top, op.a.row_step, depth, op.a.column_step);
    fill(slabs.b, op.b.values[target()] + left * op.b.column_step + first * op.b.row_step, kSide,
         op.b.column_step, depth, op.b.row_step);
    __syncthreads();
    for (int k = 0; k < depth; ++k)
      sum += slabs.a[thread() / kSide][k] * slabs.b[thread() % kSide][k];
    __syncthreads();
  }
  const int row = top + thread() / kSide;
  if (row >= op.a.rows) return;
  float& c = op.c[target()][row * op.b.columns + left + thread() % kSide];
  c = op.accumulate ? c + sum : sum;
}

}  // namespace

void launch(const MatMul& op, cuda::Context& context) {
  context.launch(mat_mul_kernel, op, kThreads, op.b.columns / kSide, ceil_div(op.a.rows, kSide));
}

}  // namespace faf::ops
