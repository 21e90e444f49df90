// A folder of frames, perhaps with ground truth beside it.
#pragma once

#include <filesystem>
#include <vector>

namespace faf::io {

struct Sequence {
  std::vector<std::filesystem::path> frames;       // In order. Empty if the folder has none.
  std::vector<std::filesystem::path> truth_files;  // One for each target.
};

// The images are in the folder itself, or in its img/ or color/. Of a sequence whose truth is known
// to cover only some of them, the others are left out.
Sequence open_sequence(const std::filesystem::path& folder);

}  // namespace faf::io
