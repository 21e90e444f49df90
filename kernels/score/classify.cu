// Blocks project their cells and sum their squares. The last to finish knows the gain: it writes
// the sample, and correlates it.
#include "kernels/score/classify.h"

#include "kernels/score/correlate.cuh"
#include "kernels/score/project.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kBlockTiles = kCorrelateWarps / kProjectWarps;
static_assert(kMaxSampleSide * kMaxSampleSide <= kWarp * kBlockTiles * kProjectCells,
              "a lane reads each block's squares");

struct Arguments : Classify {
  Batch batch;
  int blocks;
  PerTarget<float> projected;  // Without the gain.
  PerTarget<float> squares;    // For each block.
  unsigned* arrivals;
};

__device__ __forceinline__ void write_sample(const Arguments& op) {
  constexpr int kInFlight = 8;
  const float squares = warp_sum(lane() < op.blocks ? __ldcg(op.squares[target()] + lane()) : 0);
  const float gain = normalising_gain(squares, op.normalise.in.elements());
  const int count = op.project.cells * kProjectedChannels;
  for (int first = 4 * thread(); first < count; first += 4 * kCorrelateThreads * kInFlight) {
    const auto at = [&](int i) { return first + 4 * kCorrelateThreads * i; };
    float4 loaded[kInFlight] = {};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (at(i) < count)
        loaded[i] = __ldcg(reinterpret_cast<const float4*>(op.projected[target()] + at(i)));
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const float4 values = loaded[i];
      if (at(i) < count)
        store_halves<4>({values.x * gain, values.y * gain, values.z * gain, values.w * gain},
                        op.project.out[target()] + at(i));
    }
  }
}

__global__ void __launch_bounds__(kCorrelateThreads)
    classify_kernel(const __grid_constant__ Arguments op) {
  if (!enter(op.batch)) return;
  const float part = project_tile(op.project, op.normalise.in.of<Half>(target()),
                                  block_x() * kBlockTiles + warp() / kProjectWarps,
                                  [&](int at, const float(&values)[4]) {
                                    *reinterpret_cast<float4*>(op.projected[target()] + at) = {
                                        values[0], values[1], values[2], values[3]};
                                  });
  const float squares = BlockTeam::sum(warp() % kProjectWarps == 0 ? part : 0);
  if (thread() == 0) op.squares[target()][block_x()] = squares;
  if (!arrives_last(op.arrivals + target(), op.blocks)) return;
  write_sample(op);
  __syncthreads();  // The sample is complete.
  correlate(op.correlate);
}

}  // namespace

void launch(const Classify& op, cuda::Context& context) {
  const Batch& batch = op.normalise.batch;
  const auto each = [&](size_t count) {
    return packed(context.allocate<float>(batch.size * count), count);
  };
  const int blocks = ceil_div(op.project.cells, kBlockTiles * kProjectCells);
  context.launch(classify_kernel,
                 Arguments{op, batch, blocks, each(op.correlate.shape.elements()), each(blocks),
                           context.allocate<unsigned>(batch.size)},
                 kCorrelateThreads, blocks);
}

}  // namespace faf::ops
