// One warp for each cell of each depth, and a lane for eight codewords. The maps are so small that
// normalising a cell again for each window costs less than a second pass.
#include "kernels/histogram/histograms.h"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kWarps = 4;

// blockIdx.y is the depth.
__global__ void histograms_kernel(const __grid_constant__ Histograms op) {
  const SampleShape shape = op.shape();
  const int cell = block_x() * kWarps + warp();
  if (!enter(op.batch) || cell >= shape.cells()) return;
  const Map& codes = op.depths[block_y()].codes;
  const int window = op.depths[block_y()].window;
  const int channel = lane() * kChunk;
  const Half* const first = codes.of<Half>(target()) + channel +
                            (cell / shape.side * codes.width + cell % shape.side) * codes.channels;
  float sums[kChunk] = {};
  for (int i = 0; i < window * window; ++i) {
    float values[kChunk] = {};
    if (channel < codes.channels)
      load_halves(first + (i / window * codes.width + i % window) * codes.channels, values);
    float total = 0;
#pragma unroll
    for (const float value : values) total += fabsf(value);
    const float factor = 1 / (warp_sum(total) + kHistogramEpsilon);
#pragma unroll
    for (int c = 0; c < kChunk; ++c) sums[c] += op.plain ? values[c] : fabsf(values[c]) * factor;
  }
#pragma unroll
  for (float& sum : sums) {
    sum /= static_cast<float>(window * window);
    if (!op.plain) sum = sqrtf(sum);
  }
  if (channel < codes.channels)
    store_halves(sums, op.roots[target()] + cell * shape.channels +
                           block_y() * op.depths[0].codes.channels + channel);
}

}  // namespace

void launch(const Histograms& op, cuda::Context& context) {
  context.launch(histograms_kernel, op, kWarps * kWarp, ceil_div(op.shape().cells(), kWarps),
                 op.depth_count());
}

}  // namespace faf::ops
