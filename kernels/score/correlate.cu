// One block for each target.
#include "kernels/score/correlate.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

__global__ void __launch_bounds__(kCorrelateThreads)
    correlate_kernel(const __grid_constant__ Correlate op) {
  if (!enter(op.batch)) return;
  auto& responses = block_shared<TapResponses>();
  const float* const filter = op.filter[target()];
  respond(op.shape, op.sample[target()], filter, filter_gain(op.shape, filter), responses);
  const int side = op.shape.side;
  for (int y = warp(); y < side && lane() < side; y += kCorrelateWarps)
    op.scores[target()][y * side + lane()] = score_at(responses, side, y, lane());
}

}  // namespace

void launch(const Correlate& op, cuda::Context& context) {
  context.launch(correlate_kernel, op, kCorrelateThreads);
}

}  // namespace faf::ops
