// One block for each target.
#include "kernels/learn/conjugate_gradient.cuh"

namespace faf::ops {
namespace {

constexpr int kThreads = 1024;

__global__ void __launch_bounds__(kThreads) cg_kernel(const __grid_constant__ CgStep op) {
  if (cuda::enter(op.batch)) cuda::take_step(op, cuda::target());
}

}  // namespace

void launch(const CgStep& op, cuda::Context& context) { context.launch(cg_kernel, op, kThreads); }

}  // namespace faf::ops
