// A folder of frames, perhaps with ground truth beside it.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "faf/tracker.h"

namespace faf::io {

struct Sequence {
  std::vector<std::filesystem::path> frames;
  std::vector<std::filesystem::path> truth_files;  // One for each target.
  Box start;
};

// The images are in the folder itself, or in its img/ or color/. They are ordered by the numbers in
// their names. Without a start box, the ground truth's first row is taken.
Sequence open_sequence(const std::filesystem::path& folder, const std::optional<Box>& start);

}  // namespace faf::io
