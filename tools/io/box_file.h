// Files of boxes: ground truth, key frames, and trackers' results.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "tools/io/box_table.h"
#include "tools/io/text.h"

namespace faf::io {

// A table, or any format that `faftrack track` writes, with its targets in the order in which they
// appear. Titles and comments are passed over. A header row may name the columns, in any order and
// among others. Throws std::invalid_argument, with the line's number if one is at fault.
std::vector<BoxTable> parse_box_tables(std::span<const Line> lines);

// The same, if it has at most one target.
BoxTable parse_box_table(std::span<const Line> lines);
// The same, if it has a box for each frame.
std::vector<Region> parse_regions(std::span<const Line> lines);
// Its errors name the file too.
std::vector<Region> read_regions(const std::filesystem::path& path);

}  // namespace faf::io
