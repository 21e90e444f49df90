// Precise RoI pooling for one thread: eight channels of one bin, so that loads coalesce along the
// channels. A box's elements are counted through the first level and on through the second.
#pragma once

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"
#include "kernels/iou/prroi.h"

namespace faf::ops::cuda {

FAF_HD inline int box_elements(const PoolLevel (&levels)[2]) {
  return levels[0].box_elements() + levels[1].box_elements();
}

// `dot` is a cell's values times the gradient with respect to the bin.
__device__ __forceinline__ void add_slopes(float dot, CellWeight row, CellWeight column, Box& sum) {
  sum.x += dot * row.value * column.by_position;
  sum.y += dot * row.by_position * column.value;
  sum.w += dot * row.value * column.by_length;
  sum.h += dot * row.by_length * column.value;
}

class BinChunk {
 public:
  __device__ BinChunk(const PoolLevel (&levels)[2], int element)
      : level_(levels[element < levels[0].box_elements() ? 0 : 1]),
        at_(element < levels[0].box_elements() ? element : element - levels[0].box_elements()) {}

  // Its place in the level's pooled values.
  __device__ float* pooled(int box) const {
    return level_.pooled[target()] + box * level_.box_elements() + at_;
  }

  __device__ void pool(const Box& box, float (&values)[kChunk]) const {
#pragma unroll
    for (float& value : values) value = 0;
    for_each_cell(box, [&](const Half* cell, CellWeight row, CellWeight column) {
      add_halves(cell, row.value * column.value, values);
    });
    apply_factors(values);
  }

  // `upstream` is the gradient with respect to what pool() gives. It is overwritten.
  __device__ void add_gradient(const Box& box, float (&upstream)[kChunk], Box& sum) const {
    apply_factors(upstream);
    for_each_cell(box, [&](const Half* cell, CellWeight row, CellWeight column) {
      float values[kChunk];
      load_halves(cell, values);
      float dot = 0;
#pragma unroll
      for (int c = 0; c < kChunk; ++c) dot += values[c] * upstream[c];
      add_slopes(dot, row, column, sum);
    });
  }

 private:
  // Calls visit(cell's channels, row weight, column weight).
  template <class Visit>
  __device__ __forceinline__ void for_each_cell(const Box& box, Visit visit) const {
    const Map& map = level_.map;
    const Region cells = level_.cells(target());
    const int bin = at_ / map.channels;
    const BinSpan rows(box.y, box.h, level_, bin / level_.bins, cells.top, cells.bottom);
    const BinSpan columns(box.x, box.w, level_, bin % level_.bins, cells.left, cells.right);
    const Half* const channels = map.of<Half>(target()) + at_ % map.channels;
    for (int y = rows.first(); y < rows.end(); ++y) {
      const CellWeight row = rows.weight(y);
#pragma unroll 2
      for (int x = columns.first(); x < columns.end(); ++x)
        visit(channels + (y * map.width + x) * map.channels, row, columns.weight(x));
    }
  }

  __device__ void apply_factors(float (&values)[kChunk]) const {
    if (!level_.factors) return;
    float factors[kChunk];
    load_floats(level_.factors[target()] + at_, factors);
#pragma unroll
    for (int c = 0; c < kChunk; ++c) values[c] *= factors[c];
  }

  const PoolLevel& level_;
  int at_;
};

__device__ __forceinline__ Box block_sum(const Box& box) {
  return {BlockTeam::sum(box.x), BlockTeam::sum(box.y), BlockTeam::sum(box.w),
          BlockTeam::sum(box.h)};
}

}  // namespace faf::ops::cuda
