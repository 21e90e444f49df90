// One block for each target.
#include "kernels/score/correlate.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

__global__ void __launch_bounds__(kCorrelateThreads)
    correlate_kernel(const __grid_constant__ Correlate op) {
  if (!op.batch.open(target())) return;
  auto& responses = block_shared<TapResponses>();
  respond(op.shape, op.sample[target()], op.filter[target()], responses);
  for (int cell = thread(); cell < op.shape.cells(); cell += kCorrelateThreads) {
    op.scores[target()][cell] = score_at(responses, op.shape.side, cell);
  }
}

}  // namespace

void launch(const Correlate& op, const cuda::Context& context) {
  context.launch(correlate_kernel, op, kCorrelateThreads);
}

}  // namespace faf::ops
