// One block for each target, since the second search waits for the first.
#include "kernels/score/peaks.h"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kThreads = 1024;

template <class IsMasked>
__device__ Peak search(const float* scores, int side, IsMasked is_masked) {
  constexpr int kStep = 4 * kThreads;
  Scored best = nothing_scored();
  int y = 4 * thread() / side;
  int x = 4 * thread() % side;
#pragma unroll 4
  for (int at = 4 * thread(); at < side * side; at += kStep) {
    float values[4];
    unpack(*reinterpret_cast<const float4*>(scores + at), values);
#pragma unroll
    for (int i = 0; i < 4; ++i) best = better(best, {is_masked(x + i, y) ? 0 : values[i], at + i});
    x += kStep % side;
    y += kStep / side + (x >= side ? 1 : 0);
    x -= x >= side ? side : 0;
  }
  return to_peak(BlockTeam::best(best), side);
}

__global__ void __launch_bounds__(kThreads) peaks_kernel(const __grid_constant__ FindPeaks op) {
  if (!enter(op.batch)) return;
  const float* const scores = op.scores[target()];
  const Peak first = search(scores, op.side, [](int, int) { return false; });
  const MaskedSpan columns(first.x, op.mask_size(target()).x, op.side);
  const MaskedSpan rows(first.y, op.mask_size(target()).y, op.side);
  const Peak second =
      search(scores, op.side, [&](int x, int y) { return columns.holds(x) && rows.holds(y); });
  if (thread() != 0) return;
  op.peaks[target()][0] = first;
  op.peaks[target()][1] = second;
}

}  // namespace

void launch(const FindPeaks& op, cuda::Context& context) {
  context.launch(peaks_kernel, op, kThreads);
}

}  // namespace faf::ops
