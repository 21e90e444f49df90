// With ten rows these layers are bound by reading the weights, so a weight is read once for all of
// them and the blocks are many and small.
#include "kernels/linear/dense.h"

#include "kernels/cuda/block.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarp;
constexpr int kRows = 10;

struct WarpSums {
  float of[kWarps][kRows][kWarp];
};

__device__ float total(const WarpSums& sums, int row) {
  float sum = 0;
#pragma unroll
  for (int w = 0; w < kWarps; ++w) sum += sums.of[w][row][lane()];
  return sum;
}

// A block makes one output for kRows rows; its threads share out the inputs.
__global__ void dense_kernel(const __grid_constant__ Dense op) {
  if (!enter(op.batch)) return;
  const auto [which, output] = LayerTask(block_x(), op.layers[0].outputs);
  const DenseLayer& layer = op.layers[which];
  const int first_row = block_y() * kRows;
  auto& shared = block_shared<WarpSums>();

  float sums[kRows] = {};
  for (int i = 4 * thread(); i < layer.inputs; i += 4 * kThreads) {
    const float4 w = *reinterpret_cast<const float4*>(layer.weights + output * layer.inputs + i);
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      const int row = min(first_row + r, op.rows - 1);
      const float4 x =
          *reinterpret_cast<const float4*>(layer.in[target()] + row * layer.inputs + i);
      sums[r] += w.x * x.x + w.y * x.y + w.z * x.z + w.w * x.w;
    }
  }
#pragma unroll
  for (int r = 0; r < kRows; ++r) shared.of[warp()][r][lane()] = sums[r];
  __syncthreads();

  for (int r = warp(); r < min(kRows, op.rows - first_row); r += kWarps) {
    const float value = warp_sum(total(shared, r)) + layer.bias[output];
    if (lane() == 0) {
      layer.out[target()][(first_row + r) * layer.out_pitch + output] =
          op.relu && value < 0 ? 0 : value;
    }
  }
}

// A block makes 32 inputs' gradients for kRows rows; its warps share out the outputs.
__global__ void dense_backward_kernel(const __grid_constant__ DenseBackward op) {
  if (!enter(op.batch)) return;
  const auto [which, block] = LayerTask(block_x(), ceil_div(op.layers[0].inputs, kWarp));
  const DenseLayer& layer = op.layers[which];
  const int input = block * kWarp + lane();
  const int first_row = block_y() * kRows;
  auto& shared = block_shared<WarpSums>();

  float sums[kRows] = {};
  for (int output = warp(); output < layer.outputs && input < layer.inputs; output += kWarps) {
    const float slope =
        op.out_gradients[which][output] * layer.weights[output * layer.inputs + input];
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      const int row = min(first_row + r, op.rows - 1);
      sums[r] += layer.out[target()][row * layer.out_pitch + output] > 0 ? slope : 0;
    }
  }
#pragma unroll
  for (int r = 0; r < kRows; ++r) shared.of[warp()][r][lane()] = sums[r];
  __syncthreads();

  for (int r = warp(); r < min(kRows, op.rows - first_row) && input < layer.inputs; r += kWarps) {
    op.in_gradients[which][target()][(first_row + r) * layer.inputs + input] = total(shared, r);
  }
}

}  // namespace

void launch(const Dense& op, cuda::Context& context) {
  context.launch(dense_kernel, op, kThreads, op.layers[0].outputs + op.layers[1].outputs,
                 ceil_div(op.rows, kRows));
}

void launch(const DenseBackward& op, cuda::Context& context) {
  const int blocks = ceil_div(op.layers[0].inputs, kWarp) + ceil_div(op.layers[1].inputs, kWarp);
  context.launch(dense_backward_kernel, op, kThreads, blocks, ceil_div(op.rows, kRows));
}

}  // namespace faf::ops
