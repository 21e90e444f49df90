// Boxes, and the maps that they are pooled from.
#pragma once

#include <algorithm>

#include "tests/cases/rig.h"

namespace faf::cases {

using reference::Rect;

inline Rect box_at(const Array& boxes, int target, int index) {
  const double* const box = &boxes.start[target][4 * index];
  return {box[0], box[1], box[2], box[3]};
}

inline Array boxes_near(Rig& rig, int count, const Rect& typical, double spread) {
  return rig.array(Array::kFloat, 4 * count,
                   [&](int, int i) { return typical[i % 4] + rig.draw(-spread, spread); });
}

// By central differences.
template <class Function>
Rect box_gradient(const Rect& box, const Function& value_at) {
  constexpr double kShift = 1e-5;
  Rect gradient = {};
  for (int i = 0; i < 4; ++i) {
    Rect after = box;
    Rect before = box;
    after[i] += kShift;
    before[i] -= kShift;
    gradient[i] = (value_at(after) - value_at(before)) / (2 * kShift);
  }
  return gradient;
}

struct Level {
  Array map, factors, pooled;
  int stride, bins;
  Array focus = {};

  ops::PoolLevel device() const {
    return {map.map, stride, bins, factors.as<float>(), pooled.as<float>(), focus.as<ops::Box>()};
  }

  // The map as the pooling sees it: zero where no cell's tent reaches the focus.
  Grid seen(int target) const {
    Grid grid = map.grid(target);
    const auto reaches = [&](int cell, int axis) {
      const Rect box = box_at(focus, target, 0);
      return (cell + 1) * stride > box[axis] && (cell - 1) * stride < box[axis] + box[axis + 2];
    };
    for (int i = 0; focus.data != nullptr && i < map.count; ++i) {
      const int cell = i / grid.channels;
      if (!reaches(cell % grid.width, 0) || !reaches(cell / grid.width, 1)) grid.values[i] = 0;
    }
    return grid;
  }

  Values pool(const Grid& grid, int target, const Rect& box) const {
    Values values = reference::prroi_pool(grid, box, stride, bins);
    if (factors.data != nullptr)
      std::ranges::transform(values, factors.start[target], values.begin(), std::multiplies());
    return values;
  }
};

}  // namespace faf::cases
