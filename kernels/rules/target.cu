// A warp for each target. It shares the sums over embeddings and pixels; one lane does the rest.
#include "kernels/iou/vote.cuh"
#include "kernels/rules/decisions.h"

namespace faf::ops {
namespace {

template <class Rule>
__global__ void rule_kernel(const __grid_constant__ Rule op) {
  if (!cuda::enter(op.batch)) return;
  if constexpr (std::is_same_v<Rule, Conclude>) {
    if (op.vote.box_count > 0 && op.vote.batch.open(cuda::target())) cuda::vote(op.vote);
    __syncthreads();  // The winner is in place.
  }
  apply<cuda::BlockTeam>(op, cuda::target());
}

}  // namespace

void launch(const Begin& op, cuda::Context& context) {
  context.launch(rule_kernel<Begin>, op, cuda::kWarp);
}
void launch(const Sweep& op, cuda::Context& context) {
  context.launch(rule_kernel<Sweep>, op, cuda::kWarp);
}
void launch(const Localise& op, cuda::Context& context) {
  context.launch(rule_kernel<Localise>, op, cuda::kWarp);
}
void launch(const Conclude& op, cuda::Context& context) {
  context.launch(rule_kernel<Conclude>, op, cuda::kWarp);
}

}  // namespace faf::ops
