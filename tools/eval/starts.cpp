#include "tools/eval/starts.h"

#include <algorithm>

namespace faf::eval {

io::FrameRange Starts::range(size_t start, size_t frames) const {
  const size_t ahead = frames - 1 - start;
  if (ahead >= start)
    return {.first = start, .last = start + std::min(ahead, span - 1), .step = step};
  return {.first = start - std::min(start, span - 1), .last = start, .step = step, .reverse = true};
}

Truth read_trial_truth(const Sequence& sequence) {
  // Only the count of its frames tells which of NfS's rows belong to them.
  const bool needs_frames = sequence.layout == Benchmark::kNfs && fs::exists(sequence.images);
  return needs_frames ? open_clip(sequence, false).truth : read_truth(sequence);
}

std::vector<size_t> start_frames(const Truth& truth, size_t every) {
  std::vector<size_t> starts;
  for (const size_t frame : truth.labelled_frames()) {
    const bool is_due = truth.keys.empty()
                            ? frame % every == 0
                            : starts.empty() || frame / every > starts.back() / every;
    if (is_due && !truth.is_absent(frame)) starts.push_back(frame);
  }
  return starts;
}

}  // namespace faf::eval
