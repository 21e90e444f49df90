#include "bench/roofline.h"
#include "kernels/cuda/block.cuh"

namespace faf::bench {
namespace {
using namespace ops::cuda;

constexpr int kChains = 8;
constexpr int kWarps = 16;

struct Spin {
  int steps;
  uint32_t factors;
  float* never_written;
};

__global__ void __launch_bounds__(kWarps* kWarp) spin_kernel(const __grid_constant__ Spin op) {
  float sums[kChains][4] = {};
  for (int step = 0; step < op.steps; ++step) {
#pragma unroll
    for (int i = 0; i < kChains; ++i)
      mma_16x8x16(sums[i], {op.factors, op.factors, op.factors, op.factors}, op.factors + i,
                  op.factors);
  }
#pragma unroll
  for (int i = 0; i < kChains; ++i) {
    if (sums[i][0] < 0) *op.never_written = sums[i][1] + sums[i][2] + sums[i][3];
  }
}

}  // namespace

double spin_tensor_cores() {
  constexpr int kSteps = 8192;
  constexpr uint32_t kTwoOnes = 0x3c003c00;
  int multiprocessors = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0),
        "describe a GPU");
  Launch(spin_kernel, Spin{kSteps, kTwoOnes, nullptr}, kWarps * kWarp, dim3(2 * multiprocessors))
      .enqueue(nullptr);
  check(cudaDeviceSynchronize(), "finish its work");
  return 2.0 * multiprocessors * kWarps * kChains * kSteps * (2 * 16 * 8 * 16);
}

size_t free_gpu_bytes() {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "measure its memory");
  return free;
}

}  // namespace faf::bench
