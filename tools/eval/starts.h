// Many starts: short trials that begin all along a sequence, so that no single loss decides a
// score.
#pragma once

#include <vector>

#include "tools/eval/sequence.h"

namespace faf::eval {

struct Starts {
  size_t every = 0;   // 0 is one pass from the first frame instead.
  size_t span = 250;  // The most frames of the sequence that a trial covers, its start included.
  size_t step = 1;

  // From the start toward the sequence's farther end.
  io::FrameRange range(size_t start, size_t frames) const;
};

// A row for each frame, numbered as `faftrack track` numbers them.
Truth read_trial_truth(const Sequence& sequence);

// The multiples of `every` on which the target is seen. With keys, the first from each multiple on.
std::vector<size_t> start_frames(const Truth& truth, size_t every);

}  // namespace faf::eval
