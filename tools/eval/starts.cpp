#include "tools/eval/starts.h"

#include <algorithm>

#include "tools/track/results.h"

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
  for (size_t frame = 0; frame < truth.regions.size(); frame += every) {
    if (!truth.is_absent(frame)) starts.push_back(frame);
  }
  return starts;
}

std::string track_trial(Clip clip, const io::FrameRange& range, const track::Setup& setup,
                        const std::function<void()>& on_frame) {
  Tracker tracker(setup.model, setup.options);
  const auto frames = io::open_images(std::move(clip.frames), tracker, {range});
  const auto jsonl = track::format_named("jsonl").make({});
  const io::Frame* frame = frames->next();
  const Box box = clip.truth.regions[frame->number].box();
  const Result start = {tracker.add(frame->for_tracker, box), box, 1, Status::kTracked};
  std::string rows = jsonl->rows(*frame, {&start, 1});
  for (on_frame(); (frame = frames->next()) != nullptr; on_frame())
    rows += jsonl->rows(*frame, tracker.track(frame->for_tracker, frames->meanwhile()));
  return rows;
}

}  // namespace faf::eval
