// One block for each target, since the second search waits for the first. A warp takes a row.
#include "kernels/score/peaks.h"

#include "kernels/cuda/block.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kThreads = 1024;

template <class IsMasked>
__device__ Peak search(const float* scores, int side, IsMasked is_masked) {
  Scored best = nothing_scored();
  for (int y = warp(); y < side; y += kThreads / kWarp) {
    for (int x = lane(); x < side; x += kWarp) {
      best = better(best, {is_masked(x, y) ? 0 : scores[y * side + x], y * side + x});
    }
  }
  return to_peak(BlockTeam::best(best), side);
}

__global__ void __launch_bounds__(kThreads) peaks_kernel(const __grid_constant__ FindPeaks op) {
  if (!op.batch.open(target())) return;
  const float* const scores = op.scores[target()];
  const Peak first = search(scores, op.side, [](int, int) { return false; });
  const MaskedSpan columns(first.x, op.mask_size[target()]->x, op.side);
  const MaskedSpan rows(first.y, op.mask_size[target()]->y, op.side);
  const Peak second =
      search(scores, op.side, [&](int x, int y) { return columns.holds(x) && rows.holds(y); });
  if (thread() == 0) *op.peaks[target()] = {first, second};
}

}  // namespace

void launch(const FindPeaks& op, const cuda::Context& context) {
  context.launch(peaks_kernel, op, kThreads);
}

}  // namespace faf::ops
