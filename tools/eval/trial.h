// One run of a tracker over a sequence's frames, from the truth on the first of them.
#pragma once

#include <functional>
#include <string>

#include "tools/eval/sequence.h"
#include "tools/track/setup.h"

namespace faf::eval {

// By VOT's rule, a box that misses the truth is a failure, and the tracker starts again from the
// truth five frames on.
enum class RowFormat { kBoxes, kJsonLines, kVotResets };

// Each has a line for every frame.
struct Trial {
  std::string rows, statuses;
  std::string seconds;  // Decoding included.
};

// With keys, one pass goes from the first to the last, and the other frames get empty rows.
Trial run_trial(Clip clip, io::FrameRange range, RowFormat format, const track::Setup& setup,
                const std::function<void()>& on_frame);

}  // namespace faf::eval
