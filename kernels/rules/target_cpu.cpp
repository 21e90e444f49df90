#include "kernels/cpu/context.h"
#include "kernels/rules/decisions.h"

namespace faf::ops {
namespace {

template <class Rule>
void run_rule(const Rule& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) { apply(op, target); });
}

}  // namespace

TargetState moved_target(const TargetState& old, Vec2 centre, Vec2 size, const TargetRules& rules) {
  TargetState state = new_target(centre, size, rules);
  state.frame = old.frame;
  state.newest_slot = old.newest_slot;
  state.random = old.random;
  state.redetection.surveyed = old.redetection.surveyed;
  state.redetection.distractors = old.redetection.distractors;
  state.redetection.distractors.accounted = 0;
  forget_around(state.redetection.distractors, centre, target_side(state));
  return state;
}

void run(const Sweep& op, cpu::Context& context) { run_rule(op, context); }
void run(const Localise& op, cpu::Context& context) { run_rule(op, context); }
void run(const Conclude& op, cpu::Context& context) { run_rule(op, context); }

}  // namespace faf::ops
