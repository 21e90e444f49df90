// A block upsamples a band of the scores and finds its best. The last to finish picks the first
// peak from those, and for the second searches again only the bands that the mask touches.
#include "kernels/score/peaks.h"

#include "kernels/score/upsample.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

struct Arguments : FindPeaks {
  PerTarget<Scored> band_bests;
  unsigned* arrivals;
};

// The best of this thread's share of the bands from `first` up to `end`.
template <class IsMasked>
__device__ Scored search(const FindPeaks& op, int first, int end, IsMasked is_masked) {
  const int band = kBandRows * op.side;
  Scored best = nothing_scored();
#pragma unroll 4
  for (int at = first * band + 4 * thread(); at < end * band; at += 4 * kBandThreads) {
    float values[4];
    unpack(*reinterpret_cast<const float4*>(op.scores[target()] + at), values);
#pragma unroll
    for (int i = 0; i < 4; ++i)
      best = better(best, {is_masked(at % op.side + i, at / op.side) ? 0 : values[i], at + i});
  }
  return best;
}

// The best of every thread's `best`, and of the bands before `first` and from `end` on.
__device__ Peak with_other_bands(const Arguments& op, int first, int end, Scored best) {
  for (int band = thread(); band < op.side / kBandRows; band += kBandThreads) {
    if (band < first || band >= end) best = better(best, op.band_bests[target()][band]);
  }
  return to_peak(BlockTeam::best(best), op.side);
}

__global__ void __launch_bounds__(kBandThreads) peaks_kernel(const __grid_constant__ Arguments op) {
  if (!enter(op.batch)) return;
  upsample_band(op.upsampling);
  __syncthreads();  // The band is complete.
  const Scored best =
      BlockTeam::best(search(op, block_x(), block_x() + 1, [](int, int) { return false; }));
  if (thread() == 0) op.band_bests[target()][block_x()] = best;
  if (!arrives_last(op.arrivals + target(), op.side / kBandRows)) return;

  const Peak first = with_other_bands(op, 0, 0, nothing_scored());
  const MaskedSpan columns(first.x, op.mask_size(target()).x, op.side);
  const MaskedSpan rows(first.y, op.mask_size(target()).y, op.side);
  const int top = rows.first / kBandRows;
  const int bottom = ceil_div(rows.end, kBandRows);
  const Peak second = with_other_bands(op, top, bottom, search(op, top, bottom, [&](int x, int y) {
                                         return columns.holds(x) && rows.holds(y);
                                       }));
  if (thread() != 0) return;
  op.peaks[target()][0] = first;
  op.peaks[target()][1] = second;
}

}  // namespace

void launch(const FindPeaks& op, cuda::Context& context) {
  const size_t bands = op.side / kBandRows;
  context.launch(peaks_kernel,
                 Arguments{op, packed(context.allocate<Scored>(op.batch.size * bands), bands),
                           context.allocate<unsigned>(op.batch.size)},
                 kBandThreads, static_cast<int>(bands));
}

}  // namespace faf::ops
