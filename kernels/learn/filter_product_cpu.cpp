// Threads take groups of slots. A sample is correlated and then transposed while it is in cache.
#include "kernels/learn/filter_product.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/learn/filter_product_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/score/correlate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

constexpr int kGroups = 20;  // Fixed, so that the order of the sum does not depend on the threads.

// Rows of the filter that a register tile of two vectors' width covers.
constexpr int kTapRows = kRegisters / 16;

// The transposed correlation: each cell, times the signal of the score that a tap sends it to.
HWY_NOINLINE void add_taps(SampleShape shape, const Half* channels, const float* first_signal,
                           float* partial) {
  constexpr int kTaps = kTapRows * kFilterSide;
  Floats sums[kTaps][2];
  FAF_UNROLL
  for (int tap = 0; tap < kTaps; ++tap) sums[tap][0] = sums[tap][1] = splat(0);
  for (int y = 0; y < shape.side; ++y) {
    const float* signal = first_signal + y * ScorePlane::kPitch;
    for (int x = 0; x < shape.side; ++x, ++signal, channels += shape.channels) {
      const Floats values[2] = {load(channels), load(channels + kLanes)};
      FAF_UNROLL
      for (int tap = 0; tap < kTaps; ++tap) {
        const Floats factor =
            splat(signal[-(tap / kFilterSide * ScorePlane::kPitch + tap % kFilterSide)]);
        sums[tap][0] = hn::MulAdd(factor, values[0], sums[tap][0]);
        sums[tap][1] = hn::MulAdd(factor, values[1], sums[tap][1]);
      }
    }
  }
  FAF_UNROLL
  for (int tap = 0; tap < kTaps; ++tap) {
    float* const out = partial + tap * shape.channels;
    store(hn::Add(load(out), sums[tap][0]), out);
    store(hn::Add(load(out + kLanes), sums[tap][1]), out + kLanes);
  }
}

void add_slot(const FilterProduct& op, int target, int slot, float* partial) {
  const SampleShape shape = op.memory.shape;
  const Half* const sample = op.memory.samples[target] + slot * shape.elements();
  ScorePlane plane = correlate(shape, sample, op.filter[target]);
  const SlotSignals signal(op, target, slot);
  for (int y = 0; y < shape.side; ++y) {
    for (int x = 0; x < shape.side; ++x)
      plane.at(y, x) = signal(y * shape.side + x, plane.at(y, x));
    plane.at(y, -1) = plane.at(y, shape.side) = plane.at(y, shape.side + 1) = 0;
  }
  for (int c = 0; c < shape.channels; c += 2 * kLanes) {
    for (int a = 0; a < kFilterSide; a += kTapRows) {
      add_taps(shape, sample + c, &plane.at(kFilterPadding - a, kFilterPadding),
               partial + a * kFilterSide * shape.channels + c);
    }
  }
}

}  // namespace

void run_filter_product(const FilterProduct& op, cpu::Context& context) {
  const int groups = std::min(kGroups, op.memory.slots);
  const int elements = op.memory.shape.filter_elements();
  context.for_each(op.batch, groups, [&](int target, int group, cpu::Scratch) {
    float* const partial = op.partials[target] + group * elements;
    std::fill_n(partial, elements, 0);
    for (int slot = group; slot < op.memory.slots; slot += groups) {
      if (op.memory.weights[target][slot] != 0) add_slot(op, target, slot, partial);
    }
  });
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) HWY_ATTR {
    for (int i = 0; i < elements; i += kLanes) {
      Floats sum = splat(0);
      for (int group = 0; group < groups; ++group)
        sum = hn::Add(sum, load(op.partials[target] + group * elements + i));
      store(sum, op.out[target] + i);
    }
  });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_filter_product);

void run(const FilterProduct& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_filter_product)(op, context);
  if (op.then.count() > 0) run(op.then, context);
}

}  // namespace faf::ops
#endif
