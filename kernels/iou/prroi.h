// Precise RoI pooling (Jiang et al. 2018): the exact mean of a map's bilinear surface over each bin
// of a box, and that mean's gradient with respect to the box. An op covers one map or two.
//
// Maths:  pooled[i, j, c] = factors[i, j, c] * sum over y, x of By(i, y) * Bx(j, x) * map[y, x, c],
//         where B is the mean of a cell's tent function over the bin. Cell k sits at pixel
//         k * stride, the map is zero outside its focus, and an empty box gives zeros.
// Shapes: map [H, W, C]; factors [bins, bins, C] or none; pooled [boxes, bins, bins, C].
#pragma once

#include "kernels/core/region.h"

namespace faf::ops {

struct PoolLevel {
  static constexpr int kMaxBins = 16;
  static constexpr int kMaxSide = 4096;

  Map map;
  int stride = 1;
  int bins = 0;
  PerTarget<const float> factors = {};
  // PrRoiPool writes this. For PrRoiGradient it holds the gradient with respect to it.
  PerTarget<float> pooled = {};
  PerTarget<const Box> focus = {};

  FAF_HD Region cells(int target) const { return Focus{focus, stride}.cells(target, map); }
  FAF_HD int box_elements() const { return bins * bins * map.channels; }
};

struct PrRoiPool {
  Batch batch;
  PerTarget<const Box> boxes;
  int box_count;
  PoolLevel levels[2];
};

// Writes the gradient with respect to x, y, w and h, summed over the levels. Then it climbs:
// (x, y, w, h) += ascent * (w, h, w, h) * gradient.
struct PrRoiGradient {
  Batch batch;
  PerTarget<Box> boxes;
  int box_count;
  PoolLevel levels[2];
  PerTarget<Box> gradients;
  float ascent = 0;
};

// A cell's weight in a bin, and its slopes in the box's position and length, for one axis.
struct CellWeight {
  float value, by_position, by_length;
};

// One bin of a box along one axis. Position and length are in pixels.
class BinSpan {
 public:
  FAF_HD BinSpan(float position, float length, const PoolLevel& level, int bin, int first_cell,
                 int end_cell)
      : per_pixel_(1.0F / static_cast<float>(level.stride)),
        before_(static_cast<float>(bin) / static_cast<float>(level.bins)),
        after_(static_cast<float>(bin + 1) / static_cast<float>(level.bins)),
        low_((position + before_ * length) * per_pixel_),
        high_((position + after_ * length) * per_pixel_),
        first_(static_cast<int>(
            clamp(floorf(low_), static_cast<float>(first_cell), static_cast<float>(end_cell)))),
        end_(high_ > low_ ? to_index(ceilf(high_) + 1, end_cell) : 0) {}

  // The cells whose weight may be non-zero.
  FAF_HD int first() const { return first_; }
  FAF_HD int end() const { return end_; }

  FAF_HD CellWeight weight(int cell) const {
    const float to_low = low_ - static_cast<float>(cell);
    const float to_high = high_ - static_cast<float>(cell);
    const float per_width = 1 / (high_ - low_);
    const float value = (tent_integral(to_high) - tent_integral(to_low)) * per_width;
    const float by_low = (value - tent(to_low)) * per_width * per_pixel_;
    const float by_high = (tent(to_high) - value) * per_width * per_pixel_;
    return {value, by_low + by_high, before_ * by_low + after_ * by_high};
  }

 private:
  FAF_HD static float tent(float t) { return 1 - clamp(fabsf(t), 0, 1); }
  FAF_HD static float tent_integral(float t) {
    const float inside = clamp(t, -1, 1);
    return inside - inside * fabsf(inside) / 2;
  }

  float per_pixel_, before_, after_, low_, high_;
  int first_, end_;
};

FAF_HD inline void climb(const PrRoiGradient& op, int target, int index, const Box& gradient) {
  op.gradients[target][index] = gradient;
  Box& box = op.boxes[target][index];
  const Vec2 step = box.size() * op.ascent;
  box = {box.x + step.x * gradient.x, box.y + step.y * gradient.y, box.w + step.x * gradient.w,
         box.h + step.y * gradient.h};
}

inline void check(const PoolLevel (&levels)[2]) {
  for (const PoolLevel& level : levels) {
    require_multiple("RoI pooling", "channels", level.map.channels);
    require_range("RoI pooling", "bins", level.bins, 0, PoolLevel::kMaxBins);
    for (const int side : {level.map.height, level.map.width})
      require_range("RoI pooling", "a map's side", side, 0, PoolLevel::kMaxSide);
  }
}
inline void check(const PrRoiPool& op) { check(op.levels); }
inline void check(const PrRoiGradient& op) { check(op.levels); }

void run(const PrRoiPool& op, cpu::Context& context);
void run(const PrRoiGradient& op, cpu::Context& context);
void launch(const PrRoiPool& op, cuda::Context& context);
void launch(const PrRoiGradient& op, cuda::Context& context);

}  // namespace faf::ops
