// A thread takes a few channels, which share its weights. The map's gradient is gathered and not
// scattered, so that it needs no atomics and has the same bits on every run.
#include "kernels/tensor/roi_pool.h"

#include "kernels/iou/prroi.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kThreads = 128;
constexpr int kGradientThreads = 256;
constexpr int kBinChannels = 4;
constexpr int kCellChannels = 8;
constexpr int kPatchWidth = 8;  // A warp's cells.
constexpr int kPatchHeight = kWarp / kPatchWidth;
constexpr int kPatchChannels = kThreads / kWarp * kCellChannels;

FAF_HD int channel_groups(const RoiPool& op) { return ceil_div(op.map.channels, kBinChannels); }
FAF_HD int items_in_roi(const RoiPool& op) { return channel_groups(op) * op.pooled.cells(); }

// Some channels of one bin. Neighbouring items follow the map's memory, so that loads coalesce.
class Item {
 public:
  __device__ Item(const RoiPool& op, int index) : op_(op), groups_(channel_groups(op)) {
    const bool channels_last = op.map.channel_step == 1;
    const int bin = channels_last ? index / groups_ : index % op.pooled.cells();
    group_ = channels_last ? index % groups_ : index / op.pooled.cells();
    down_ = bin / op.pooled.width;
    across_ = bin % op.pooled.width;
  }

  __device__ bool has(int k) const { return channel(k) < op_.map.channels; }
  __device__ float& pooled(int roi, int k) const {
    return *op_.pooled.at(roi, channel(k), down_, across_);
  }

  // Calls visit(the cell's values, row weight, column weight).
  template <class Visit>
  __device__ __forceinline__ void for_each_cell(const Roi& roi, Visit visit) const {
    if (roi.image < 0) return;
    const BinSpan rows = roi.rows(op_, down_);
    const BinSpan columns = roi.columns(op_, across_);
    for (int y = rows.first(); y < rows.end(); ++y) {
      const CellWeight row = rows.weight(y);
      for (int x = columns.first(); x < columns.end(); ++x) {
        float values[kBinChannels];
#pragma unroll
        for (int k = 0; k < kBinChannels; ++k)
          values[k] = has(k) ? *op_.map.at(roi.image, channel(k), y, x) : 0;
        visit(values, row, columns.weight(x));
      }
    }
  }

 private:
  __device__ int channel(int k) const { return group_ + k * groups_; }

  const RoiPool& op_;
  int groups_, group_, down_, across_;
};

__global__ void __launch_bounds__(kThreads) pool_rois_kernel(const __grid_constant__ RoiPool op) {
  await_earlier_kernels();
  const int roi = grid_thread() / items_in_roi(op);
  if (roi >= op.pooled.images) return;
  const Roi place(op, roi);
  const Item item(op, grid_thread() % items_in_roi(op));
  float sums[kBinChannels] = {};
  item.for_each_cell(place, [&](const float* values, CellWeight row, CellWeight column) {
#pragma unroll
    for (int k = 0; k < kBinChannels; ++k) sums[k] += row.value * column.value * values[k];
  });
#pragma unroll
  for (int k = 0; k < kBinChannels; ++k) {
    if (item.has(k)) item.pooled(roi, k) = place.image < 0 ? NAN : sums[k];
  }
}

// One block for each roi.
__global__ void __launch_bounds__(kGradientThreads)
    roi_gradient_kernel(const __grid_constant__ RoiPool op) {
  await_earlier_kernels();
  const Roi place(op, block_x());
  Box sum = {};
  for (int index = thread(); index < items_in_roi(op); index += kGradientThreads) {
    const Item item(op, index);
    float upstream[kBinChannels];
#pragma unroll
    for (int k = 0; k < kBinChannels; ++k)
      upstream[k] = item.has(k) ? item.pooled(block_x(), k) : 0;
    item.for_each_cell(place, [&](const float* values, CellWeight row, CellWeight column) {
      float dot = 0;
#pragma unroll
      for (int k = 0; k < kBinChannels; ++k) dot += values[k] * upstream[k];
      add_slopes(dot, row, column, sum);
    });
  }
  sum = block_sum(sum);
  if (thread() == 0) write_roi_gradient(op, block_x(), sum);
}

struct BinRange {
  int first, end;
};

// At least the bins that reach into the tent of a cell.
__device__ __forceinline__ BinRange bins_near(int cell, float position, float length, int bins) {
  const float per_cell = static_cast<float>(bins) / length;
  const float middle = static_cast<float>(cell) - position;
  return {to_index((middle - 1) * per_cell, bins), to_index((middle + 1) * per_cell + 1, bins)};
}

// Bit i is set if roi `first + i` may reach the patch. The whole warp calls this.
__device__ __forceinline__ unsigned rois_near(const RoiPool& op, int first, int image, int left,
                                              int top) {
  unsigned found = 0;
  if (first + lane() < op.pooled.images) {
    const Roi roi(op, first + lane());
    const Box tents = {static_cast<float>(left - 1), static_cast<float>(top - 1), kPatchWidth + 1,
                       kPatchHeight + 1};
    const Box& box = roi.box;
    const bool near = roi.image == image && box.x < tents.x + tents.w && box.x + box.w > tents.x &&
                      box.y < tents.y + tents.h && box.y + box.h > tents.y;
    found = near ? 1U << lane() : 0;
  }
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2)
    found |= __shfl_xor_sync(kAllLanes, found, distance);
  return found;
}

__device__ __forceinline__ void gather(const RoiPool& op, int index, int channel, int y, int x,
                                       float (&sums)[kCellChannels]) {
  const Roi roi(op, index);
  const BinRange down = bins_near(y, roi.box.y, roi.box.h, op.pooled.height);
  const BinRange across = bins_near(x, roi.box.x, roi.box.w, op.pooled.width);
  for (int i = down.first; i < down.end; ++i) {
    const BinSpan rows = roi.rows(op, i);
    if (y < rows.first() || y >= rows.end()) continue;
    for (int j = across.first; j < across.end; ++j) {
      const BinSpan columns = roi.columns(op, j);
      if (x < columns.first() || x >= columns.end()) continue;
      const float weight = rows.weight(y).value * columns.weight(x).value;
#pragma unroll
      for (int k = 0; k < kCellChannels; ++k) {
        if (channel + k < op.map.channels)
          sums[k] += weight * *op.pooled.at(index, channel + k, i, j);
      }
    }
  }
}

FAF_HD int patches_across(const Strided& map) { return ceil_div(map.width, kPatchWidth); }
FAF_HD int patches(const Strided& map) {
  return patches_across(map) * ceil_div(map.height, kPatchHeight);
}

// A block for each patch of cells, share of the channels and image. A lane has one cell.
__global__ void __launch_bounds__(kThreads)
    map_gradient_kernel(const __grid_constant__ RoiPool op) {
  await_earlier_kernels();
  const Strided& map = op.map;
  const int patch = block_x() % patches(map);
  const int image = block_x() / patches(map) % map.images;
  const int channel =
      block_x() / patches(map) / map.images * kPatchChannels + warp() * kCellChannels;
  if (channel >= map.channels) return;
  const int left = patch % patches_across(map) * kPatchWidth;
  const int top = patch / patches_across(map) * kPatchHeight;
  const int x = left + lane() % kPatchWidth;
  const int y = top + lane() / kPatchWidth;
  float sums[kCellChannels] = {};
  for (int first = 0; first < op.pooled.images; first += kWarp) {
    unsigned near = rois_near(op, first, image, left, top);
    for (int roi = first; near != 0; ++roi, near >>= 1U) {
      if ((near & 1U) != 0) gather(op, roi, channel, y, x, sums);
    }
  }
#pragma unroll
  for (int k = 0; k < kCellChannels; ++k) {
    if (channel + k < map.channels && y < map.height && x < map.width)
      *map.at(image, channel + k, y, x) = sums[k];
  }
}

}  // namespace

void launch(const RoiPool& op, cuda::Context& context) {
  const auto add = [&](void (*kernel)(RoiPool), int threads, int blocks) {
    if (blocks > 0) context.add({kernel, op, threads, dim3(blocks)});
  };
  if (op.pass == RoiPool::kPool) {
    add(pool_rois_kernel, kThreads, ceil_div(op.pooled.images * items_in_roi(op), kThreads));
  } else if (op.pass == RoiPool::kRoiGradient) {
    add(roi_gradient_kernel, kGradientThreads, op.pooled.images);
  } else {
    add(map_gradient_kernel, kThreads,
        patches(op.map) * op.map.images * ceil_div(op.map.channels, kPatchChannels));
  }
}

}  // namespace faf::ops
