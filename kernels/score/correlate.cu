// One block for each target.
#include "kernels/score/correlate.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

__global__ void __launch_bounds__(kCorrelateThreads)
    correlate_kernel(const __grid_constant__ Correlate op) {
  if (enter(op.batch)) correlate(op);
}

}  // namespace

void launch(const Correlate& op, cuda::Context& context) {
  context.launch(correlate_kernel, op, kCorrelateThreads);
}

}  // namespace faf::ops
