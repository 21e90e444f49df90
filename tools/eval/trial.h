// One run of a tracker over one sequence.
#pragma once

#include <functional>
#include <string>

#include "tools/eval/sequence.h"
#include "tools/track/setup.h"

namespace faf::eval {

// Each has a line for every frame.
struct Trial {
  std::string rows;
  std::string seconds;   // Decoding included.
  std::string statuses;  // Empty with resets.
};

// With `resets`, by VOT's rule: a box that misses the truth is a failure, and the tracker starts
// again from the truth five frames on.
Trial run_trial(Clip clip, const track::Setup& setup, bool resets,
                const std::function<void()>& on_frame);

}  // namespace faf::eval
