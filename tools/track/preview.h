// Where drawn frames go: a video file or a folder. Like any output, it replaces an earlier one only
// when it is complete.
#pragma once

#include <filesystem>
#include <memory>

#include "tools/io/frames.h"
#include "tools/io/image.h"

namespace faf::track {

class Preview {
 public:
  virtual ~Preview() = default;

  // The image is the frame, drawn on. The rate serves where frames have no times.
  virtual void add(const io::Image& image, const io::Frame& frame, double frames_per_second) = 0;
  virtual void finish() = 0;
};

// A video if the name has a video's extension, or a folder if it has none. Creates nothing yet.
std::unique_ptr<Preview> make_preview(const std::filesystem::path& path);

}  // namespace faf::track
