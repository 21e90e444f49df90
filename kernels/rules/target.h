// The decisions of a frame: ATOM's, and those of losing and finding a target. They run on the
// device, so a frame never waits for the host.
#pragma once

#include "kernels/iou/vote.h"
#include "kernels/rules/state.h"

namespace faf::ops {

// What a search of one crop gave.
struct Detections {
  PerTarget<const Peak> peaks;  // The best first.
  int count = 2;
  PerTarget<const float> embeddings = {};  // [count, 128], if the model has them.
};

// Remembers how a new target looks.
struct Begin {
  Batch batch;
  TargetRules rules;
  PerTarget<TargetState> state;
  PerTarget<const Frame> frame;
  PerTarget<const float> embedding = {};
};

// Takes in the peaks of one tile, and aims the next tile or, at a lead, the frame's own crop.
struct Sweep {
  Batch batch;
  TargetRules rules;
  PerTarget<TargetState> state;
  PerTarget<const Frame> frame;
  Detections found;
};

// Moves the target to the chosen peak, judges the frame, and proposes boxes to refine.
struct Localise {
  Batch batch;
  TargetRules rules;
  PerTarget<TargetState> state;
  PerTarget<const Frame> frame;
  Detections found;
  PerTarget<Box> proposals = {};  // Left out by a tracker that refines none.
};

// Takes the refined box, decides what to learn, aims the next crop and reports.
struct Conclude {
  Batch batch;
  TargetRules rules;
  PerTarget<TargetState> state;
  PerTarget<const Frame> frame;
  PerTarget<const Box> refined;
  PerTarget<Report> report;
  // Each proposal's row starts with 2 IoU - 1, as predicted. A tracker may have none.
  PerTarget<const float> predictions = {};
  int predictions_per_box = 0;
  PerTarget<const float> embeddings = {};  // As Localise had them.
  VoteBoxes vote = {};                     // If it has boxes, it first makes the refined one.
};

// The target is known to be in this box. So it is not lost, nothing there is a distractor, and the
// next peaks are not held to the earlier ones.
TargetState moved_target(const TargetState& old, Vec2 centre, Vec2 size, const TargetRules& rules);

inline void check(const Begin& /*op*/) {}
inline void check(const Sweep& /*op*/) {}
inline void check(const Localise& op) {
  require(op.rules.proposals > 0, "localise", "it needs a proposal, and has {}",
          op.rules.proposals);
}
inline void check(const Conclude& op) {
  if (op.vote.box_count > 0) check(op.vote);
  require(op.rules.store_interval > 0 && op.rules.train_interval > 0, "conclude",
          "the intervals must be positive, not {} and {}", op.rules.store_interval,
          op.rules.train_interval);
}

void run(const Begin& op, cpu::Context& context);
void run(const Sweep& op, cpu::Context& context);
void run(const Localise& op, cpu::Context& context);
void run(const Conclude& op, cpu::Context& context);
void launch(const Begin& op, cuda::Context& context);
void launch(const Sweep& op, cuda::Context& context);
void launch(const Localise& op, cuda::Context& context);
void launch(const Conclude& op, cuda::Context& context);

}  // namespace faf::ops
