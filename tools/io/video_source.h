// What an input's name stands for: a file, a pipe, a stream's address or a camera.
#pragma once

#include <string>

#include "tools/video/library.h"

namespace faf::io {

// Such as rtsp://camera/live, as opposed to a file's name.
bool is_address(const std::string& input);
// The input as a message names it: an address may hold a password.
std::string video_name(const std::string& input);

// Throws if there is no such input. "-" is standard input.
video::Source::Kind kind_of(const std::string& input);
// Opens a file or a pipe, and waits for nothing.
video::Source source_for(const std::string& input, std::function<bool()> cancelled);

// Loads the plugin.
const video::Library& video_library();

}  // namespace faf::io
