// One box as people and data sets write it.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "faf/tracker.h"
#include "tools/io/fields.h"

namespace faf::io {

// The range of some values along one axis.
struct Extent {
  double low = HUGE_VAL, high = -HUGE_VAL;

  void take(double value) { *this = {std::min(low, value), std::max(high, value)}; }
  Extent within(Extent other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
  double length() const { return high - low; }
  // How many there are, if the values are pixels' centres.
  double pixels() const { return std::max(length() + 1, 0.0); }
};

// A row of a box file. It keeps doubles, as the benchmarks' own scorers do.
struct Region {
  double x, y, w, h;                 // Of a rotated box, the upright box of the same area.
  std::vector<double> corners = {};  // A rotated box's x1, y1, ..., x4, y4.

  // False for the rows that mark an absent target: NaN, zeros or -1.
  bool has_area() const;
  // Of the frame, as YOLO's labels are.
  bool is_in_fractions() const;
  // Throws std::invalid_argument if it is.
  void require_pixels() const;
  Box box() const;
};

// From x, y, w, h, from a rotated box's corners, or from a VOT mask, which gives its bounding box.
// A lone NaN, 0 or -1 is an absent target. Throws std::invalid_argument.
Region parse_region(std::span<const std::string> fields);
Region parse_region(std::string_view text);

Box parse_box(std::string_view text);
// It reads back as the same values.
std::string to_text(const Box& box);

}  // namespace faf::io
