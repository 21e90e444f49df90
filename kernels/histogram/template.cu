// The comparison is the first stage of the classifier's correlation, on the tensor cores.
#include "kernels/histogram/template.h"

#include "kernels/score/correlate.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

// One block for each target.
__global__ void __launch_bounds__(kCorrelateThreads)
    resemble_kernel(const __grid_constant__ Resemble op) {
  if (!enter(op.batch)) return;
  auto& responses = block_shared<TapResponses>();
  const float* const taps = op.weighted_template[target()];
  respond(op.shape, op.roots[target()], taps, filter_gain(op.shape, taps), responses);
  for (int cell = thread(); cell < op.shape.cells(); cell += kCorrelateThreads) {
#pragma unroll
    for (int tap = 0; tap < kFilterTaps; ++tap)
      op.responses[target()][op.place(tap, cell / op.shape.side, cell % op.shape.side)] =
          responses.of[tap][cell];
  }
}

// Signs are kept, for negative weights and plain features.
__device__ __forceinline__ float signed_square(float x) { return x * fabsf(x); }

// One block for each tap, and a thread for eight codewords.
__global__ void blend_kernel(const __grid_constant__ BlendTemplate op) {
  const SampleShape shape = op.grid.shape;
  const int channel = thread() * kChunk;
  if (!enter(op.batch) || channel >= shape.channels) return;
  const TapCells cells(op.grid, *op.box[target()], block_x());
  float* const kept = op.weighted_template[target()] + block_x() * shape.channels + channel;
  float weights[kChunk];
  float sums[kChunk] = {};
  load_floats(op.weights + channel, weights);
  if (op.rate < 1) load_floats(kept, sums);
#pragma unroll
  for (float& sum : sums) sum = signed_square(sum) * (1 - op.rate);
#pragma unroll
  for (int corner = 0; corner < 4; ++corner) {
    float roots[kChunk];
    load_halves(op.roots[target()] + cells.cell(corner, shape.side) * shape.channels + channel,
                roots);
#pragma unroll
    for (int c = 0; c < kChunk; ++c)
      sums[c] += signed_square(roots[c] * weights[c]) * (op.rate * cells.share(corner));
  }
#pragma unroll
  for (float& sum : sums) sum = copysignf(sqrtf(fabsf(sum)), sum);
  store_floats(sums, kept);
}

}  // namespace

void launch(const Resemble& op, cuda::Context& context) {
  context.launch(resemble_kernel, op, kCorrelateThreads);
}

void launch(const BlendTemplate& op, cuda::Context& context) {
  context.launch(blend_kernel, op, 2 * kWarp, kFilterTaps);
}

}  // namespace faf::ops
