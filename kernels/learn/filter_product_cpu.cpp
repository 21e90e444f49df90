// Threads take groups of slots. A sample is widened once, then correlated and transposed in cache.
#include "kernels/learn/filter_product.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/learn/filter_product_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/score/correlate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

constexpr int kGroups = 20;  // Fixed, so that the order of the sum does not depend on the threads.

// [cells, 16]: for each cell of the sample, the signal of the score that each tap sends it to.
const float* spread_signals(const FilterProduct& op, int target, int slot, const float* scores,
                            cpu::Scratch& scratch) {
  const int side = op.memory.shape.side;
  // Taps run backwards through the scores. Turned by 180 degrees, a row of them is one short copy.
  const int padded_side = side + kFilterSide - 1;
  auto* const turned = scratch.take<float>(padded_side * padded_side);
  std::fill_n(turned, padded_side * padded_side, 0);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      turned[(side + 1 - y) * padded_side + side + 1 - x] =
          cell_signal(op, target, slot, y * side + x, scores[y * side + x]);
    }
  }
  auto* const signals = scratch.take<float>(side * side * kFilterTaps);
  float* out = signals;
  for (int y = side - 1; y >= 0; --y) {
    for (int x = side - 1; x >= 0; --x) {
      FAF_UNROLL
      for (int a = 0; a < kFilterSide; ++a, out += kFilterSide) {
        std::memcpy(out, turned + (y + a) * padded_side + x, kFilterSide * sizeof(float));
      }
    }
  }
  return signals;
}

void add_slot(const FilterProduct& op, int target, int slot, float* partial, cpu::Scratch scratch) {
  const SampleShape shape = op.memory.shape;
  const float* const sample =
      widen(shape, op.memory.samples[target] + slot * shape.elements(), scratch);
  auto* const scores = scratch.take<float>(shape.cells());
  correlate(shape, sample, op.filter[target], scores, scratch);
  const float* const signals = spread_signals(op, target, slot, scores, scratch);
  constexpr int kChannelRows = kTileRows > 8 ? 8 : 4;  // Divides the channels.
  gemm<kChannelRows>({sample, 1, shape.channels, signals, partial, shape.channels, kFilterTaps,
                      shape.cells(), true},
                     0, kFilterTaps);
}

}  // namespace

void run_filter_product(const FilterProduct& op, cpu::Context& context) {
  const int groups = std::min(kGroups, op.memory.slots);
  const int elements = op.memory.shape.filter_elements();
  context.for_each(op.batch, groups, [&](int target, int group, cpu::Scratch scratch) {
    float* const partial = op.partials[target] + group * elements;
    std::fill_n(partial, elements, 0);
    for (int slot = group; slot < op.memory.slots; slot += groups) {
      if (op.memory.weights[target][slot] != 0) add_slot(op, target, slot, partial, scratch);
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
}

}  // namespace faf::ops
#endif
