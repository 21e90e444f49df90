// Looking through folders as they were downloaded.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/io/wording.h"

namespace faf::eval {

namespace fs = std::filesystem;
using io::counted;
using io::some_of;

// How many levels below the given folder a sequence or its results may be.
inline constexpr int kMaxDepth = 5;

// Sorted, and without what is hidden or an archiver's own.
struct Listing {
  std::vector<fs::path> folders, files;

  // Empty if there is no such folder.
  explicit Listing(const fs::path& folder);
  std::vector<fs::path> files_ending(std::string_view end) const;
};

// Also of "." and of a path that ends in a slash.
std::string folder_name(const fs::path& folder);

}  // namespace faf::eval
