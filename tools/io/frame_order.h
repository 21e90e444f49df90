// Which files are frames, and in what order.
#pragma once

#include <filesystem>
#include <vector>

namespace faf::io {

// The images among these names, ordered by the numbers in them. Hidden and stray files are left
// out. Throws if the order is in doubt.
std::vector<std::filesystem::path> order_frames(std::vector<std::filesystem::path> files);

// The same for a folder's files. Empty if it holds no images.
std::vector<std::filesystem::path> list_frames(const std::filesystem::path& folder);

}  // namespace faf::io
