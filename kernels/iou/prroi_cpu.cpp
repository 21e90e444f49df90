// Vectors run across the channels; threads take boxes. Each axis's weights are worked out once a
// box.
#include "kernels/iou/prroi.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/iou/prroi_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

struct BinWeights {
  int first, end;
  const CellWeight* of;  // By cell.
};

const BinWeights* axis_weights(float position, float length, const PoolLevel& level, int first,
                               int end, cpu::Scratch& scratch) {
  auto* const bins = scratch.take<BinWeights>(level.bins);
  for (int bin = 0; bin < level.bins; ++bin) {
    const BinSpan span(position, length, level, bin, first, end);
    auto* const weights = scratch.take<CellWeight>(end);
    for (int cell = span.first(); cell < span.end(); ++cell) weights[cell] = span.weight(cell);
    bins[bin] = {span.first(), span.end(), weights};
  }
  return bins;
}

// Calls visit(map's channels, rows, columns, factors, pooled) for each vector of each bin.
template <class Visit>
HWY_INLINE void for_each_vector(const PoolLevel& level, int target, int index, const Box& box,
                                cpu::Scratch scratch, const Visit& visit) {
  const Region cells = level.cells(target);
  const BinWeights* const rows =
      axis_weights(box.y, box.h, level, cells.top, cells.bottom, scratch);
  const BinWeights* const columns =
      axis_weights(box.x, box.w, level, cells.left, cells.right, scratch);
  for (int i = 0, at = 0; i < level.bins; ++i) {
    for (int j = 0; j < level.bins; ++j) {
      for (int c = 0; c < level.map.channels; c += kLanes, at += kLanes) {
        visit(level.map.of<float>(target) + c, rows[i], columns[j],
              level.factors ? load(level.factors[target] + at) : splat(1),
              level.pooled[target] + index * level.box_elements() + at);
      }
    }
  }
}

void pool_box(const PrRoiPool& op, int target, int index, cpu::Scratch scratch) {
  for (const PoolLevel& level : op.levels) {
    const Map map = level.map;
    const auto pool = [&](const float* channels, BinWeights rows, BinWeights columns,
                          Floats factors, float* pooled) HWY_ATTR {
      Floats sum = splat(0);
      for (int y = rows.first; y < rows.end; ++y) {
        Floats row = splat(0);
        for (int x = columns.first; x < columns.end; ++x) {
          row = hn::MulAdd(splat(columns.of[x].value),
                           load(channels + (y * map.width + x) * map.channels), row);
        }
        sum = hn::MulAdd(splat(rows.of[y].value), row, sum);
      }
      store(hn::Mul(sum, factors), pooled);
    };
    for_each_vector(level, target, index, op.boxes[target][index], scratch, pool);
  }
}

void climb_box(const PrRoiGradient& op, int target, int index, cpu::Scratch scratch) {
  Floats by_x = splat(0);
  Floats by_y = splat(0);
  Floats by_w = splat(0);
  Floats by_h = splat(0);
  for (const PoolLevel& level : op.levels) {
    const Map map = level.map;
    const auto add = [&](const float* channels, BinWeights rows, BinWeights columns, Floats factors,
                         const float* pooled) HWY_ATTR {
      const Floats upstream = hn::Mul(load(pooled), factors);
      for (int y = rows.first; y < rows.end; ++y) {
        Floats row = splat(0);
        Floats row_by_x = splat(0);
        Floats row_by_w = splat(0);
        for (int x = columns.first; x < columns.end; ++x) {
          const Floats cell = load(channels + (y * map.width + x) * map.channels);
          row = hn::MulAdd(splat(columns.of[x].value), cell, row);
          row_by_x = hn::MulAdd(splat(columns.of[x].by_position), cell, row_by_x);
          row_by_w = hn::MulAdd(splat(columns.of[x].by_length), cell, row_by_w);
        }
        const Floats along = hn::Mul(upstream, splat(rows.of[y].value));
        const Floats across = hn::Mul(upstream, row);
        by_x = hn::MulAdd(along, row_by_x, by_x);
        by_w = hn::MulAdd(along, row_by_w, by_w);
        by_y = hn::MulAdd(across, splat(rows.of[y].by_position), by_y);
        by_h = hn::MulAdd(across, splat(rows.of[y].by_length), by_h);
      }
    };
    for_each_vector(level, target, index, op.boxes[target][index], scratch, add);
  }
  climb(op, target, index, {sum_lanes(by_x), sum_lanes(by_y), sum_lanes(by_w), sum_lanes(by_h)});
}

}  // namespace

void run_pool(const PrRoiPool& op, cpu::Context& context) {
  context.for_each(op.batch, op.box_count, [&](int target, int index, cpu::Scratch scratch) {
    pool_box(op, target, index, scratch);
  });
}

void run_gradient(const PrRoiGradient& op, cpu::Context& context) {
  context.for_each(op.batch, op.box_count, [&](int target, int index, cpu::Scratch scratch) {
    climb_box(op, target, index, scratch);
  });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_pool);
HWY_EXPORT(run_gradient);

void run(const PrRoiPool& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_pool)(op, context);
}

void run(const PrRoiGradient& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_gradient)(op, context);
}

}  // namespace faf::ops
#endif
