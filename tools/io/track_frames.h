// Runs a tracker over image files, decoding ahead on the tracker's own threads.
#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "faf/tracker.h"

namespace faf::io {

struct Timing {
  double first_frame_seconds;
  double later_frames_seconds;  // Decoding and the callback included.
};

// Calls `on_result` for each frame in order; the first one's result is the start box. A bad frame
// throws when its turn comes, after the results of all the frames before it.
Timing track_frames(Tracker& tracker, std::span<const std::filesystem::path> frames,
                    const Box& start,
                    const std::function<void(size_t frame, const Result&)>& on_result);

}  // namespace faf::io
