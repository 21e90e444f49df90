#include "kernels/rules/target.h"

#include "kernels/cpu/context.h"

namespace faf::ops {
namespace {

template <class Rule>
void run_rule(const Rule& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) { apply(op, target); });
}

}  // namespace

void run(const Sweep& op, cpu::Context& context) { run_rule(op, context); }
void run(const Localise& op, cpu::Context& context) { run_rule(op, context); }
void run(const Conclude& op, cpu::Context& context) { run_rule(op, context); }

}  // namespace faf::ops
