// How a file of key frames is named after its footage, or after the file that it stands in for.
#pragma once

#include <filesystem>

namespace faf::io {

inline constexpr const char* kKeyFileEnding = ".keys.csv";

// The ending follows the whole name, as clip.mp4 and clip.mov may be different videos.
inline std::filesystem::path key_file_of(const std::filesystem::path& path) {
  return path.string() + kKeyFileEnding;
}

}  // namespace faf::io
