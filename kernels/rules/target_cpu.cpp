#include "kernels/rules/target.h"

#include "kernels/cpu/context.h"

namespace faf::ops {

void run(const Sweep& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) { apply(op, target); });
}

void run(const Localise& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) { apply(op, target); });
}

void run(const Conclude& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) { apply(op, target); });
}

}  // namespace faf::ops
