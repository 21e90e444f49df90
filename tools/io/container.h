// What ffmpeg does not tell of a video file.
#pragma once

#include <istream>
#include <string_view>

namespace faf::io {

// An MP4 whose index comes last, as phones write it, cannot be played without seeking.
bool needs_seeking(std::string_view head);

// An AVI or MP4 that ends before its own headers say. ffmpeg misses a cut between two frames.
bool is_cut_short(std::istream& file);

}  // namespace faf::io
