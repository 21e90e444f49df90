// The rules are scalar: one thread for each target.
#include "kernels/cuda/block.cuh"
#include "kernels/rules/decisions.h"

namespace faf::ops {
namespace {

template <class Rule>
__global__ void rule_kernel(const __grid_constant__ Rule op) {
  if (cuda::enter(op.batch)) apply(op, cuda::target());
}

}  // namespace

void launch(const Sweep& op, cuda::Context& context) { context.launch(rule_kernel<Sweep>, op, 1); }
void launch(const Localise& op, cuda::Context& context) {
  context.launch(rule_kernel<Localise>, op, 1);
}
void launch(const Conclude& op, cuda::Context& context) {
  context.launch(rule_kernel<Conclude>, op, 1);
}

}  // namespace faf::ops
