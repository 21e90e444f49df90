// The work is one block copy, which the C library vectorises; threads take targets.
#include "kernels/learn/sample_store.h"

#include <algorithm>

#include "kernels/cpu/context.h"

namespace faf::ops {

void run(const StoreSample& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) {
    const int slot = admit_sample<SoloTeam>(op, target);
    const int elements = op.memory.shape.elements();
    std::copy_n(op.sample[target], elements, op.memory.samples[target] + slot * elements);
  });
}

}  // namespace faf::ops
