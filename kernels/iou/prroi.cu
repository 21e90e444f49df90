// A thread takes eight channels of one bin, so loads coalesce along the channels. A bin covers
// about a dozen cells: latency is the limit here, not arithmetic.
#include "kernels/iou/prroi.h"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kChunk = 8;
constexpr int kPoolThreads = 128;
constexpr int kGradientThreads = 384;

// Calls visit(cell's channels, row weight, column weight) under the bin that holds element `at`.
template <class Visit>
__device__ __forceinline__ void for_each_cell(const PoolLevel& level, const Box& box, int at,
                                              Visit visit) {
  const Map& map = level.map;
  const int bin = at / map.channels;
  const BinSpan rows(box.y, box.h, level, bin / level.bins, map.height);
  const BinSpan columns(box.x, box.w, level, bin % level.bins, map.width);
  const Half* const channels = map.of<Half>(target()) + at % map.channels;
  for (int y = rows.first(); y < rows.end(); ++y) {
    const CellWeight row = rows.weight(y);
    for (int x = columns.first(); x < columns.end(); ++x) {
      visit(channels + (y * map.width + x) * map.channels, row, columns.weight(x));
    }
  }
}

__device__ __forceinline__ float factor(const PoolLevel& level, int at) {
  return level.factors ? level.factors[target()][at] : 1;
}

// blockIdx.y is the box.
__global__ void pool_kernel(const __grid_constant__ PrRoiPool op) {
  const int first_elements = op.levels[0].box_elements();
  const bool second = grid_thread() * kChunk >= first_elements;
  const PoolLevel& level = op.levels[second ? 1 : 0];
  const int at = grid_thread() * kChunk - (second ? first_elements : 0);
  if (!op.batch.open(target()) || at >= level.box_elements()) return;
  float sums[kChunk] = {};
  for_each_cell(level, op.boxes[target()][block_y()], at,
                [&](const Half* cell, CellWeight row, CellWeight column) {
                  add_halves(cell, row.value * column.value, sums);
                });
  float* const pooled = level.pooled[target()] + block_y() * level.box_elements() + at;
#pragma unroll
  for (int c = 0; c < kChunk; ++c) pooled[c] = sums[c] * factor(level, at + c);
}

// One block for each box.
__global__ void __launch_bounds__(kGradientThreads)
    gradient_kernel(const __grid_constant__ PrRoiGradient op) {
  if (!op.batch.open(target())) return;
  const Box box = op.boxes[target()][block_x()];
  const int first_elements = op.levels[0].box_elements();
  const int elements = first_elements + op.levels[1].box_elements();
  Box sum = {};
  for (int element = thread() * kChunk; element < elements; element += kGradientThreads * kChunk) {
    const PoolLevel& level = op.levels[element < first_elements ? 0 : 1];
    const int at = element < first_elements ? element : element - first_elements;
    const float* const pooled = level.pooled[target()] + block_x() * level.box_elements() + at;
    float upstream[kChunk];
#pragma unroll
    for (int c = 0; c < kChunk; ++c) upstream[c] = pooled[c] * factor(level, at + c);
    for_each_cell(level, box, at, [&](const Half* cell, CellWeight row, CellWeight column) {
      float values[kChunk];
      load_halves(cell, values);
      float dot = 0;
#pragma unroll
      for (int c = 0; c < kChunk; ++c) dot += values[c] * upstream[c];
      sum.x += dot * row.value * column.by_position;
      sum.y += dot * row.by_position * column.value;
      sum.w += dot * row.value * column.by_length;
      sum.h += dot * row.by_length * column.value;
    });
  }
  const Box gradient = {BlockTeam::sum(sum.x), BlockTeam::sum(sum.y), BlockTeam::sum(sum.w),
                        BlockTeam::sum(sum.h)};
  if (thread() == 0) climb(op, target(), block_x(), gradient);
}

}  // namespace

void launch(const PrRoiPool& op, const cuda::Context& context) {
  const int chunks = (op.levels[0].box_elements() + op.levels[1].box_elements()) / kChunk;
  context.launch(pool_kernel, op, kPoolThreads, ceil_div(chunks, kPoolThreads), op.box_count);
}

void launch(const PrRoiGradient& op, const cuda::Context& context) {
  context.launch(gradient_kernel, op, kGradientThreads, op.box_count);
}

}  // namespace faf::ops
