// Which files are frames, and in what order.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace faf::io {

// By its name: an image that is not hidden.
bool is_frame(const std::filesystem::path& path);

// The images among these names, ordered by the numbers in them. Hidden and stray files are left
// out. Throws if the order is in doubt, or if one may be a copy or a thumbnail.
std::vector<std::filesystem::path> order_frames(std::vector<std::filesystem::path> files);

// Of ordered frames whose numbers rise evenly, the place of the first that follows a missing one.
std::optional<size_t> first_hole(const std::vector<std::filesystem::path>& frames);

// The ordered frames among a folder's files. Empty if it holds no images.
std::vector<std::filesystem::path> list_frames(const std::filesystem::path& folder);

}  // namespace faf::io
