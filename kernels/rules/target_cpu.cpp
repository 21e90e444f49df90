#include "kernels/cpu/context.h"
#include "kernels/rules/decisions.h"

namespace faf::ops {
namespace {

template <class Rule>
void run_rule(const Rule& op, cpu::Context& context) {
  context.for_each(op.batch, 1,
                   [&](int target, int, cpu::Scratch) { apply<SoloTeam>(op, target); });
}

}  // namespace

TargetState moved_target(const TargetState& old, Vec2 centre, Vec2 size, const TargetRules& rules) {
  TargetState state = new_target(centre, size, rules);
  state.frame = old.frame;
  state.newest_slot = old.newest_slot;
  state.random = old.random;
  state.redetection.surveyed = old.redetection.surveyed;
  std::ranges::copy(old.association.distractors, state.association.distractors);
  forget_distractors_at_target(state);
  state.appearance = old.appearance;
  std::ranges::fill(state.appearance.thumbnail, 0);
  return state;
}

void run(const Begin& op, cpu::Context& context) { run_rule(op, context); }
void run(const Sweep& op, cpu::Context& context) { run_rule(op, context); }
void run(const Localise& op, cpu::Context& context) { run_rule(op, context); }
void run(const Conclude& op, cpu::Context& context) {
  if (op.vote.box_count > 0) run(op.vote, context);
  run_rule(op, context);
}

}  // namespace faf::ops
