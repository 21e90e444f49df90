// Rectangles of whole cells, and the part of a map that a target needs.
#pragma once

#include <algorithm>

#include "kernels/core/views.h"
#include "kernels/rules/box.h"

namespace faf::ops {

// The right column and the bottom row are not part of it.
struct Region {
  int left, top, right, bottom;

  FAF_HD int width() const { return right - left; }
  FAF_HD int height() const { return bottom - top; }
  FAF_HD bool empty() const { return right <= left || bottom <= top; }
  FAF_HD bool holds(int x, int y) const { return x >= left && x < right && y >= top && y < bottom; }
  // The 2 x 2 cells that it touches.
  FAF_HD Region halved() const { return {left / 2, top / 2, (right + 1) / 2, (bottom + 1) / 2}; }
};

inline Region joined(const Region& a, const Region& b) {
  if (a.empty()) return b;
  return {std::min(a.left, b.left), std::min(a.top, b.top), std::max(a.right, b.right),
          std::max(a.bottom, b.bottom)};
}

FAF_HD inline int to_index(float value, int count) {
  return static_cast<int>(clamp(value, 0, static_cast<float>(count)));
}

// Limits an op to the cells whose bilinear surface reaches into a box, and `halo` more on each
// side. The box lives on the device, so the work follows the target within a fixed plan.
struct Focus {
  PerTarget<const Box> box = {};  // In pixels. Without it, the op covers the whole map.
  int stride = 1;                 // Cell k sits at pixel k * stride.
  int halo = 0;

  FAF_HD Region cells(int target, const Map& map) const {
    if (!box) return {0, 0, map.width, map.height};
    const Box pixels = *box[target];
    const float per_pixel = 1.0F / static_cast<float>(stride);
    const auto margin = static_cast<float>(halo);
    return {to_index(floorf(pixels.x * per_pixel) - margin, map.width),
            to_index(floorf(pixels.y * per_pixel) - margin, map.height),
            to_index(ceilf((pixels.x + pixels.w) * per_pixel) + 1 + margin, map.width),
            to_index(ceilf((pixels.y + pixels.h) * per_pixel) + 1 + margin, map.height)};
  }
};

}  // namespace faf::ops
