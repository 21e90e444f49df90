// A video or a stream as frames, decoded ahead on a thread of their own.
#pragma once

#include <memory>
#include <string>

#include "tools/io/frames.h"

namespace faf::io {

// From a file, a stream's address, or "-" for standard input.
std::unique_ptr<Frames> open_video(const std::string& input, const Reading& reading, int threads);

bool is_address(const std::string& input);

// The input as a message names it: an address may hold a password.
std::string video_name(const std::string& input);

}  // namespace faf::io
