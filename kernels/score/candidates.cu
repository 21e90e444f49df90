// Blocks upsample the scores in bands. The last to finish searches, since each search waits for the
// one before, and reads little.
#include "kernels/score/candidates.h"

#include <algorithm>

#include "kernels/score/upsample.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

struct Arguments : FindCandidates {
  int bands;
  unsigned* arrivals;
};

__global__ void __launch_bounds__(kBandThreads)
    candidates_kernel(const __grid_constant__ Arguments op) {
  if (!enter(op.batch)) return;
  upsample_band(op.upsampling);
  if (arrives_last(op.arrivals + target(), op.bands)) find_candidates<BlockTeam>(op, target());
}

}  // namespace

void launch(const FindCandidates& op, cuda::Context& context) {
  const int bands = std::max(op.upsampling.side / kBandRows, 1);
  context.launch(candidates_kernel, Arguments{op, bands, context.allocate<unsigned>(op.batch.size)},
                 kBandThreads, bands);
}

}  // namespace faf::ops
