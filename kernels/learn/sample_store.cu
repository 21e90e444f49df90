// One block for each target.
#include "kernels/learn/sample_store.h"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kThreads = 256;

__global__ void store_sample_kernel(const __grid_constant__ StoreSample op) {
  if (!enter(op.batch)) return;
  const int slot = admit_sample<BlockTeam>(op, target());
  const int chunks = op.memory.shape.elements() / kChunk;
  const auto* const from = reinterpret_cast<const uint4*>(op.sample[target()]);
  uint4* const to = reinterpret_cast<uint4*>(op.memory.samples[target()]) + slot * chunks;
  for (int i = thread(); i < chunks; i += kThreads) to[i] = from[i];
}

}  // namespace

void launch(const StoreSample& op, cuda::Context& context) {
  context.launch(store_sample_kernel, op, kThreads);
}

}  // namespace faf::ops
