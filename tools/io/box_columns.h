// Where a table's header row puts the box.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/io/box_text.h"

namespace faf::io {

// "Box X (px)" gives "x".
std::string plain_name(const std::string& heading);

// Whether a column of this plain name says when a box holds.
bool names_frame(const std::string& name);
bool names_time(const std::string& name);

struct BoxColumns {
  // Empty unless the headings name an upright box: as two corners, as a corner and a size, or as a
  // centre and a size.
  static std::optional<BoxColumns> of(std::vector<std::string> headings);

  // Four empty cells are an absent target. Throws std::invalid_argument.
  Region read(std::vector<std::string> row) const;

  struct Axis {
    size_t first, second;
    enum class Form { kBothEnds, kStartAndSize, kCentreAndSize } form;
  };
  Axis across, down;
  size_t columns;
};

}  // namespace faf::io
