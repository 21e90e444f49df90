// Looking through folders as they were downloaded.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace faf::eval {

namespace fs = std::filesystem;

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

// "a, b, c and 7 more", for a message.
std::string some_of(const std::vector<std::string>& names);
// "1 row", "2 rows".
std::string counted(size_t count, const std::string& noun);

}  // namespace faf::eval
