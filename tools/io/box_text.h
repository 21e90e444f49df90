// Boxes as people and data sets write them. Nothing here depends on the locale.
#pragma once

#include <string>
#include <string_view>

#include "faf/tracker.h"

namespace faf::io {

// x, y, w, h, split by commas, tabs or spaces. Eight numbers are a rotated box's corners, which
// give the upright box of the same area. Throws std::invalid_argument.
Box parse_box(std::string_view text);

// The shortest text that reads back as the same value.
std::string to_text(float value);
std::string to_text(const Box& box);

}  // namespace faf::io
