// A bin covers about a dozen cells: latency is the limit here, not arithmetic.
#include "kernels/iou/prroi.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kPoolThreads = 128;
constexpr int kGradientThreads = 384;

// blockIdx.y is the box.
__global__ void pool_kernel(const __grid_constant__ PrRoiPool op) {
  if (!enter(op.batch) || grid_thread() * kChunk >= box_elements(op.levels)) return;
  const BinChunk chunk(op.levels, grid_thread() * kChunk);
  float values[kChunk];
  chunk.pool(op.boxes[target()][block_y()], values);
  store_floats(values, chunk.pooled(block_y()));
}

// One block for each box.
__global__ void __launch_bounds__(kGradientThreads)
    gradient_kernel(const __grid_constant__ PrRoiGradient op) {
  if (!enter(op.batch)) return;
  const Box box = op.boxes[target()][block_x()];
  Box sum = {};
  for (int element = thread() * kChunk; element < box_elements(op.levels);
       element += kGradientThreads * kChunk) {
    const BinChunk chunk(op.levels, element);
    float upstream[kChunk];
    load_floats(chunk.pooled(block_x()), upstream);
    chunk.add_gradient(box, upstream, sum);
  }
  sum = block_sum(sum);
  if (thread() == 0) climb(op, target(), block_x(), sum);
}

}  // namespace

void launch(const PrRoiPool& op, cuda::Context& context) {
  context.launch(pool_kernel, op, kPoolThreads,
                 ceil_div(box_elements(op.levels) / kChunk, kPoolThreads), op.box_count);
}

void launch(const PrRoiGradient& op, cuda::Context& context) {
  context.launch(gradient_kernel, op, kGradientThreads, op.box_count);
}

}  // namespace faf::ops
