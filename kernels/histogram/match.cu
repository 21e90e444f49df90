// One block for each target. The interpolation is separable: a warp makes one trial's column of
// responses, and then one row of the logits.
#include "kernels/histogram/match.h"

#include "kernels/cuda/block.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kWarps = 13;  // Two rounds cover the trials.
constexpr int kLength = Resemble::kColumnLength;

struct MatchShared {
  float columns[kMaxTrials][kLength + 1];  // Padded against bank conflicts.
  float logits[kMaxTrials * kMaxTrials];
};

struct Table {
  const MatchTemplate& op;
  float* logits;

  __device__ __forceinline__ void fill(const float* responses, const Trials& across,
                                       const Trials& down) const {
    auto& columns = block_shared<MatchShared>().columns;
    for (int j = warp(); j < across.count(); j += kWarps) {
      float sums[kLength / kWarp] = {};
#pragma unroll
      for (int tap = 0; tap < kFilterSide; ++tap) {
        const Spline spline(op.grid, across, j, tap);
#pragma unroll
        for (int i = 0; i < 4 * kLength / kWarp; ++i) {
          sums[i / 4] += spline.shares[i % 4] *
                         responses[(tap * op.grid.shape.side + spline.cells[i % 4]) * kLength +
                                   i / 4 * kWarp + lane()];
        }
      }
#pragma unroll
      for (int i = 0; i < kLength / kWarp; ++i) columns[j][i * kWarp + lane()] = sums[i];
    }
    __syncthreads();  // The columns are in place, and the last logits have been read.
    for (int i = warp(); i < down.count() && lane() < across.count(); i += kWarps) {
      float sum = 0;
#pragma unroll
      for (int tap = 0; tap < kFilterSide; ++tap) {
        const Spline spline(op.grid, down, i, tap);
#pragma unroll
        for (int k = 0; k < 4; ++k)
          sum += spline.shares[k] * columns[lane()][tap * kMaxSampleSide + spline.cells[k]];
      }
      logits[i * across.count() + lane()] = op.gain / kFilterTaps * sum + op.bias;
    }
    __syncthreads();  // The logits are in place.
  }
};

__global__ void __launch_bounds__(kWarps* kWarp)
    match_kernel(const __grid_constant__ MatchTemplate op) {
  if (!enter(op.batch)) return;
  const Table table = {op, block_shared<MatchShared>().logits};
  TemplateSearch<BlockTeam, const Table>(op, target(), table).run();
}

}  // namespace

void launch(const MatchTemplate& op, cuda::Context& context) {
  context.launch(match_kernel, op, kWarps * kWarp);
}

}  // namespace faf::ops
