// COCO JSON whose annotations have track ids.
#pragma once

#include <filesystem>
#include <span>

#include "tools/io/box_table.h"
#include "tools/io/text.h"

namespace faf::keys {

// A table for each track, or nothing if the text is not COCO's. `images` are the input's, if it is
// a folder. Throws std::invalid_argument.
std::optional<std::vector<io::BoxTable>> parse_coco(std::span<const io::Line> lines,
                                                    std::span<const std::filesystem::path> images);

}  // namespace faf::keys
