// Where drawn frames go: a video file or a folder. Like any output, it replaces an earlier one only
// when it is complete.
#pragma once

#include <filesystem>
#include <memory>

#include "tools/io/image.h"

namespace faf::track {

class Preview {
 public:
  Preview() = default;
  Preview(const Preview&) = delete;
  Preview& operator=(const Preview&) = delete;
  virtual ~Preview() = default;

  // Throws if it would replace that file, or land among those frames.
  virtual void protect(const std::filesystem::path& input) const = 0;
  virtual void add(const io::Image& image, size_t number, double frames_per_second) = 0;
  virtual void finish() = 0;
};

// A video if the name has a video's extension, or a folder if it has none. Creates nothing yet.
std::unique_ptr<Preview> make_preview(const std::filesystem::path& path);

}  // namespace faf::track
