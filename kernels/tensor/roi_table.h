// What the CPU works out once for all channels: each image's rois, and their bins' weights.
#pragma once

#include <span>
#include <vector>

#include "kernels/tensor/roi_pool.h"

namespace faf::ops::cpu {

class RoiTable {
 public:
  // Along one axis.
  struct Bin {
    int first = 0;
    std::span<const CellWeight> weights = {};
  };

  explicit RoiTable(const RoiPool& op)
      : bins_(op.pooled.height + op.pooled.width), images_(op.map.images) {
    for (int index = 0; index < op.pooled.images; ++index) {
      const Roi roi(op, index);
      require(roi.image >= 0, "RoI pooling",
              "roi {} has the batch index {}, but the batch size is {}", index,
              op.rois[size_t{1} * index * kRoiFields], op.map.images);
      Region cells = {op.map.width, op.map.height, 0, 0};
      for (int i = 0; i < op.pooled.height; ++i) add(roi.rows(op, i), cells.top, cells.bottom);
      for (int j = 0; j < op.pooled.width; ++j) add(roi.columns(op, j), cells.left, cells.right);
      Image& image = images_[roi.image];
      image.rois.push_back(index);
      if (!cells.empty()) image.reach = joined(image.reach, cells);
    }
    starts_.push_back({0, weights_.size()});
  }

  std::span<const int> rois_of(int image) const { return images_[image].rois; }
  // The cells that they read.
  Region reach(int image) const { return images_[image].reach; }

  // The bins down come first, and then those across.
  Bin bin(int roi, int index) const {
    const Start* const start = &starts_[roi * bins_ + index];
    return {start->cell, {weights_.data() + start->weight, weights_.data() + start[1].weight}};
  }

 private:
  struct Start {
    int cell;
    size_t weight;
  };
  struct Image {
    std::vector<int> rois;
    Region reach = {};
  };

  // Widens `first` and `end` to the span.
  void add(const BinSpan& span, int& first, int& end) {
    starts_.push_back({span.first(), weights_.size()});
    if (span.end() <= span.first()) return;
    for (int cell = span.first(); cell < span.end(); ++cell) weights_.push_back(span.weight(cell));
    first = std::min(first, span.first());
    end = std::max(end, span.end());
  }

  size_t bins_;
  std::vector<Image> images_;
  std::vector<Start> starts_;
  std::vector<CellWeight> weights_;
};

}  // namespace faf::ops::cpu
