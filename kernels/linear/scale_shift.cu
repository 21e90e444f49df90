// One thread for each element.
#include "kernels/linear/scale_shift.h"

#include "kernels/cuda/block.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kThreads = 256;

__global__ void scale_shift_kernel(const __grid_constant__ ScaleShift op) {
  if (!enter(op.batch)) return;
  const int element = block_x() * kThreads + thread();
  if (element < op.elements()) op.make(target(), element);
}

}  // namespace

void launch(const ScaleShift& op, cuda::Context& context) {
  context.launch(scale_shift_kernel, op, kThreads, ceil_div(op.elements(), kThreads));
}

}  // namespace faf::ops
