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

Trial run_trial(Clip clip, const io::FrameRange& range, RowFormat format, const track::Setup& setup,
                const std::function<void()>& on_frame);

}  // namespace faf::eval
