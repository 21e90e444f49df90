// Image files as frames, decoded ahead on the tracker's own threads.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "tools/io/file.h"
#include "tools/io/frames.h"

namespace faf::io {

struct ImageFiles {
  std::vector<std::filesystem::path> paths;
  // Gives a file's bytes, on any thread. The paths may as well be names in an archive.
  std::function<std::string(const std::filesystem::path&)> read = [](const auto& path) {
    return read_file(path);
  };
  bool may_change_size = false;
};

// The frames must not outlive the tracker. A hole in their numbers counts as damage.
std::unique_ptr<Frames> open_images(ImageFiles files, const Tracker& tracker,
                                    const Reading& reading = {});
// For no tracker in particular.
std::unique_ptr<Frames> open_images(ImageFiles files, const Reading& reading);

}  // namespace faf::io
