// A video or a stream as frames, decoded ahead on a thread of their own.
#pragma once

#include <memory>
#include <string>

#include "tools/io/frames.h"
#include "tools/io/video_source.h"

namespace faf::io {

// From a file, a camera, a stream's address, or "-" for standard input. With a file's index, a late
// start need not list the frames again.
std::unique_ptr<Frames> open_video(const std::string& input, const Reading& reading, int threads,
                                   std::shared_ptr<const video::Index> index = nullptr);

}  // namespace faf::io
