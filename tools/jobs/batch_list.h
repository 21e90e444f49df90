// The list of a batch: a row for each target, with its video, its start box and perhaps a label.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "faf/tracker.h"
#include "tools/io/text.h"

namespace faf::jobs {

struct Row {
  size_t line;
  std::string video;
  Box box;
  std::string label;
};

// Comments, empty rows and a title above the header are passed over. Throws std::invalid_argument
// with the line's number.
std::vector<Row> parse_batch_list(std::span<const io::Line> lines);

}  // namespace faf::jobs
