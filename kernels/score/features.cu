#include "kernels/score/features.h"

#include "kernels/score/project.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kNormaliseThreads = 1024;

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

__global__ void project_kernel(const __grid_constant__ Project op) {
  if (!enter(op.batch)) return;
  project_tile(op, op.in[target()], block_x(), [&](int at, const float(&values)[4]) {
    store_halves(values, op.out[target()] + at);
  });
}

}  // namespace

void launch(const NormaliseFeatures& op, cuda::Context& context) {
  context.launch(normalise_kernel, op, kNormaliseThreads);
}

void launch(const Project& op, cuda::Context& context) {
  context.launch(project_kernel, op, kProjectWarps * kWarp, ceil_div(op.cells, kProjectCells));
}

}  // namespace faf::ops
