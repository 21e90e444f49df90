// A task takes a block of one image's channels, as a dense copy, through all of that image's rois.
// So vectors run across the channels in any memory format, and no two tasks add to one cell.
#include "kernels/tensor/roi_pool.h"

#include <atomic>
#include <span>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tensor/roi_pool_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"
#include "kernels/tensor/roi_table.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

using cpu::RoiTable;
using Bin = RoiTable::Bin;

constexpr int kVectors = 4;
constexpr int kBlock = kVectors * kLanes;

// The copy of a block of channels, for some of the map's cells.
struct Slab {
  float* values;
  Region cells;

  float* at(int y, int x) const {
    return values + (std::ptrdiff_t{y - cells.top} * cells.width() + x - cells.left) * kBlock;
  }
};

HWY_INLINE void pool_bin(const Slab& slab, Bin rows, Bin columns, float* pooled) {
  Floats sums[kVectors];
  FAF_UNROLL
  for (Floats& sum : sums) sum = splat(0);
  for (int y = 0; y < std::ssize(rows.weights); ++y) {
    const float* cell = slab.at(rows.first + y, columns.first);
    for (const CellWeight& column : columns.weights) {
      const Floats weight = splat(rows.weights[y].value * column.value);
      FAF_UNROLL
      for (int v = 0; v < kVectors; ++v, cell += kLanes)
        sums[v] = hn::MulAdd(weight, load(cell), sums[v]);
    }
  }
  FAF_UNROLL
  for (int v = 0; v < kVectors; ++v) store(sums[v], pooled + v * kLanes);
}

HWY_INLINE void spread_bin(const Slab& slab, Bin rows, Bin columns, const float* by_pooled) {
  Floats upstream[kVectors];
  FAF_UNROLL
  for (int v = 0; v < kVectors; ++v) upstream[v] = load(by_pooled + v * kLanes);
  for (int y = 0; y < std::ssize(rows.weights); ++y) {
    float* cell = slab.at(rows.first + y, columns.first);
    for (const CellWeight& column : columns.weights) {
      const Floats weight = splat(rows.weights[y].value * column.value);
      FAF_UNROLL
      for (int v = 0; v < kVectors; ++v, cell += kLanes)
        store(hn::MulAdd(weight, upstream[v], load(cell)), cell);
    }
  }
}

struct BoxSlopes {
  Floats x, y, w, h;
};

HWY_INLINE void add_slopes(const Slab& slab, Bin rows, Bin columns, const float* by_pooled,
                           BoxSlopes& slopes) {
  for (int y = 0; y < std::ssize(rows.weights); ++y) {
    const float* cell = slab.at(rows.first + y, columns.first);
    Floats row = splat(0);
    Floats row_by_x = splat(0);
    Floats row_by_w = splat(0);
    for (const CellWeight& column : columns.weights) {
      Floats dot = splat(0);
      FAF_UNROLL
      for (int v = 0; v < kVectors; ++v, cell += kLanes)
        dot = hn::MulAdd(load(by_pooled + v * kLanes), load(cell), dot);
      row = hn::MulAdd(splat(column.value), dot, row);
      row_by_x = hn::MulAdd(splat(column.by_position), dot, row_by_x);
      row_by_w = hn::MulAdd(splat(column.by_length), dot, row_by_w);
    }
    const CellWeight& weight = rows.weights[y];
    slopes.x = hn::MulAdd(splat(weight.value), row_by_x, slopes.x);
    slopes.w = hn::MulAdd(splat(weight.value), row_by_w, slopes.w);
    slopes.y = hn::MulAdd(splat(weight.by_position), row, slopes.y);
    slopes.h = hn::MulAdd(splat(weight.by_length), row, slopes.h);
  }
}

// One thread's memory, and its work on a block.
class Worker {
 public:
  Worker(const RoiPool& op, const RoiTable& table)
      : op_(op),
        table_(table),
        memory_(hwy::AllocateAligned<float>((size_t{1} * op.pooled.cells() + op.map.cells()) *
                                            kBlock)) {
    if (!memory_) throw std::bad_alloc();
  }

  // `by_boxes` gets the block's share in the gradient of each of the image's rois.
  void run(int image, int channel, Box* by_boxes) const {
    const bool writes_map = op_.pass == RoiPool::kMapGradient;
    const Slab slab = {memory_.get() + size_t{1} * op_.pooled.cells() * kBlock,
                       writes_map ? op_.map.whole() : table_.reach(image)};
    const Strided map = op_.map.part(image, channel, kBlock, slab.cells);
    const Strided copy =
        Strided::dense(slab.values, 1, map.channels, map.height, map.width, kBlock);
    const bool has_spare_lanes = map.channels < kBlock;
    if (has_spare_lanes) std::fill(memory_.get(), slab.values, 0);
    if (has_spare_lanes || writes_map) std::fill_n(slab.values, copy.image_step, 0);
    if (!writes_map) cpu::copy_cells(map, copy);
    for (const int roi : table_.rois_of(image)) run_roi(slab, roi, channel, by_boxes);
    if (writes_map) cpu::copy_cells(copy, map);
  }

 private:
  void run_roi(const Slab slab, int roi, int channel, Box* by_boxes) const {
    const Strided pooled = op_.pooled.part(roi, channel, kBlock, op_.pooled.whole());
    const Strided bins =
        Strided::dense(memory_.get(), 1, pooled.channels, pooled.height, pooled.width, kBlock);
    if (op_.pass != RoiPool::kPool) cpu::copy_cells(pooled, bins);
    BoxSlopes slopes = {splat(0), splat(0), splat(0), splat(0)};
    for (int i = 0; i < bins.height; ++i) {
      const Bin rows = table_.bin(roi, i);
      for (int j = 0; j < bins.width; ++j) {
        const Bin columns = table_.bin(roi, bins.height + j);
        const Bin seen_rows = columns.weights.empty() ? Bin{} : rows;
        if (op_.pass == RoiPool::kPool) {
          pool_bin(slab, seen_rows, columns, bins.at(0, 0, i, j));
        } else if (op_.pass == RoiPool::kMapGradient) {
          spread_bin(slab, seen_rows, columns, bins.at(0, 0, i, j));
        } else {
          add_slopes(slab, seen_rows, columns, bins.at(0, 0, i, j), slopes);
        }
      }
    }
    if (op_.pass == RoiPool::kPool) cpu::copy_cells(bins, pooled);
    if (op_.pass == RoiPool::kRoiGradient) {
      by_boxes[roi] = {sum_lanes(slopes.x), sum_lanes(slopes.y), sum_lanes(slopes.w),
                       sum_lanes(slopes.h)};
    }
  }

  const RoiPool& op_;
  const RoiTable& table_;
  hwy::AlignedFreeUniquePtr<float[]> memory_;  // A roi's bins, and then the slab.
};

}  // namespace

void run_roi_pool(const RoiPool& op, cpu::Context& context) {
  const RoiTable table(op);
  const int blocks = ceil_div(op.map.channels, kBlock);
  const int tasks = op.map.images * blocks;
  const size_t rois = op.pass == RoiPool::kRoiGradient ? op.pooled.images : 0;
  std::vector<Box> by_boxes(blocks * rois);
  // A large map's slab outgrows the context's scratch.
  std::vector<Worker> workers;
  for (int i = 0; i < std::min(tasks, context.threads()); ++i) workers.emplace_back(op, table);
  std::atomic<int> next = 0;
  context.for_each({}, static_cast<int>(workers.size()), [&](int, int worker, cpu::Scratch) {
    for (int task = next++; task < tasks; task = next++) {
      const int block = task % blocks;
      workers[worker].run(task / blocks, block * kBlock, by_boxes.data() + block * rois);
    }
  });
  for (size_t roi = 0; roi < rois; ++roi) {
    Box sum = {};
    for (int block = 0; block < blocks; ++block) {
      const Box& share = by_boxes[block * rois + roi];
      sum = {sum.x + share.x, sum.y + share.y, sum.w + share.w, sum.h + share.h};
    }
    write_roi_gradient(op, static_cast<int>(roi), sum);
  }
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_roi_pool);
void run(const RoiPool& op, cpu::Context& context) {
  HWY_DYNAMIC_DISPATCH(run_roi_pool)(op, context);
}

}  // namespace faf::ops
#endif
