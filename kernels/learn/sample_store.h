// The classifier's sample memory, and the op that adds a frame to it.
#pragma once

#include "kernels/core/team.h"
#include "kernels/rules/box.h"
#include "kernels/score/correlate.h"

namespace faf::ops {

// A slot with weight 0 is empty and is never read.
struct SampleMemory {
  SampleShape shape;
  int slots;
  PerTarget<Half> samples;   // [slots, side, side, channels]
  PerTarget<float> labels;   // [slots, side, side]
  PerTarget<float> weights;  // [slots]
};

// Where the target is in a sample, and how much the sample weighs.
struct SampleLabel {
  Vec2 centre;  // Of the label, in cells.
  float rate;
};

// The sample replaces the lightest one, and weighs 1 / (1 - rate) times as much as the one before.
// The first frame's slots are never replaced, and together keep about `first_frame_floor`.
struct StoreSample {
  Batch batch;
  SampleMemory memory;
  PerTarget<const Half> sample;
  PerTarget<const SampleLabel> sample_label;
  PerTarget<int> newest_slot;  // -1 until a sample has been stored.
  float label_sigma;
  int first_frame_slots;
  float first_frame_floor;
};

FAF_HD inline float label_at(int cell, int side, Vec2 centre, float sigma) {
  const int row = cell / side;
  const Vec2 d = Vec2{static_cast<float>(cell % side), static_cast<float>(row)} - centre;
  return expf(-(d.x * d.x + d.y * d.y) / (2 * sigma * sigma));
}

// Picks the slot, and writes its label and all the weights. The caller copies the sample.
template <class Team>
FAF_HD int admit_sample(const StoreSample& op, int target) {
  float* const weights = op.memory.weights[target];
  const SampleLabel sample_label = *op.sample_label[target];
  const int newest = *op.newest_slot[target];
  const float growth = 1 / (1 - sample_label.rate);
  const float new_weight = newest < 0 ? sample_label.rate : weights[newest] * growth;
  const float old_factor = newest < 0 ? growth : 1;

  Scored lightest = {-INFINITY, op.memory.slots - 1};  // A real slot, even among NaN.
  for (int i = op.first_frame_slots + Team::rank(); i < op.memory.slots; i += Team::size()) {
    lightest = better(lightest, {-weights[i], i});
  }
  const int slot = Team::best(lightest).index;

  float first = 0;
  float later = 0;
  for (int i = Team::rank(); i < op.memory.slots; i += Team::size()) {
    weights[i] = i == slot ? new_weight : weights[i] * old_factor;
    first += i < op.first_frame_slots ? weights[i] : 0;
    later += i < op.first_frame_slots ? 0 : weights[i];
  }
  first = Team::sum(first);
  later = Team::sum(later);
  const float total = first + later;
  const bool floored = first < op.first_frame_floor * total;
  const float divisor = floored ? op.first_frame_floor * total + later : total;
  for (int i = Team::rank(); i < op.memory.slots; i += Team::size()) {
    weights[i] = floored && i < op.first_frame_slots
                     ? op.first_frame_floor / static_cast<float>(op.first_frame_slots)
                     : weights[i] / divisor;
  }

  const SampleShape shape = op.memory.shape;
  for (int cell = Team::rank(); cell < shape.cells(); cell += Team::size()) {
    op.memory.labels[target][slot * shape.cells() + cell] =
        label_at(cell, shape.side, sample_label.centre, op.label_sigma);
  }
  if (Team::rank() == 0) *op.newest_slot[target] = slot;
  return slot;
}

inline void check(const StoreSample& op) {
  check(op.memory.shape);
  require(op.first_frame_slots < op.memory.slots, "sample memory",
          "the first frame fills {} of {} slots", op.first_frame_slots, op.memory.slots);
}

void run(const StoreSample& op, cpu::Context& context);
void launch(const StoreSample& op, cuda::Context& context);

}  // namespace faf::ops
