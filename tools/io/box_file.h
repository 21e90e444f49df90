// Files with a box for each frame: ground truth, and trackers' results.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "tools/io/box_text.h"
#include "tools/io/text.h"

namespace faf::io {

// Titles, comments and empty rows are passed over. A header row may name the columns, in any order
// and among others. Throws std::invalid_argument with the line's number.
std::vector<Region> parse_regions(std::span<const Line> lines);

// Its errors name the file too.
std::vector<Region> read_regions(const std::filesystem::path& path);

}  // namespace faf::io
