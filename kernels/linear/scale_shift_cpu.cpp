// A few thousand elements, once for each target, do not repay vectors.
#include "kernels/linear/scale_shift.h"

#include "kernels/cpu/context.h"

namespace faf::ops {

void run(const ScaleShift& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) {
    for (int i = 0; i < op.elements(); ++i) op.make(target, i);
  });
}

}  // namespace faf::ops
