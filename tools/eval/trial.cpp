#include "tools/eval/trial.h"

#include <chrono>

#include "tools/eval/overlap.h"
#include "tools/track/results.h"

namespace faf::eval {
namespace {

using Clock = std::chrono::steady_clock;
constexpr size_t kFramesToRestart = 5;

bool touches(const Box& box, const io::Region& truth, const io::Frame& frame) {
  return pixel_overlap({box.x, box.y, box.w, box.h}, truth,
                       {frame.pixels.width, frame.pixels.height}) > 0;
}

// Out of view, a target can be neither missed nor started on.
bool in_view(const io::Region& truth, const io::Frame& frame) {
  return pixel_overlap(truth, {truth.x, truth.y, truth.w, truth.h},
                       {frame.pixels.width, frame.pixels.height}) > 0;
}

std::unique_ptr<io::Frames> open_frames(Clip& clip, const io::FrameRange& range,
                                        const Tracker& tracker) {
  if (clip.video) return clip.video->open(range, tracker.threads());
  // The benchmarks' toolkits pass on each frame as it is, and some of GOT-10k's change size.
  clip.frames.may_change_size = true;
  // A row of truth for each frame shows that none is missing.
  const bool whole = clip.truth.regions.size() > 1 && clip.truth.keys.empty();
  return io::open_images(std::move(clip.frames), tracker, {.range = range, .accept_damage = whole});
}

void add_untracked(Trial& trial, size_t frames) {
  for (size_t i = 0; i < frames; ++i) {
    trial.rows += "NaN,NaN,NaN,NaN\n";
    trial.statuses += faf::format("{}\n", to_string(Status::kLost));
    trial.seconds += "0\n";
  }
}

}  // namespace

Trial run_trial(Clip clip, io::FrameRange range, RowFormat format, const track::Setup& setup,
                const std::function<void()>& on_frame) {
  Tracker tracker(setup.model, setup.options);
  const std::vector<size_t>& keys = clip.truth.keys;
  const bool between_keys = format == RowFormat::kBoxes && !keys.empty();
  if (between_keys) range = {.first = keys.front(), .last = keys.back()};
  const std::unique_ptr<io::Frames> frames = open_frames(clip, range, tracker);
  Trial trial;
  if (between_keys) add_untracked(trial, keys.front());
  const auto follow = [&](const io::Frame& frame) -> Result {
    if (!tracker.targets().empty()) return tracker.track(frame.for_tracker, frames->meanwhile())[0];
    const Box box = clip.truth.regions[frame.number].box();
    return {tracker.add(frame.for_tracker, box), box, 1, Status::kTracked};
  };
  const auto plain_row = [&](const io::Frame& frame) {
    const Result result = follow(frame);
    trial.statuses += faf::format("{}\n", to_string(result.status));
    return track::format_named(format == RowFormat::kBoxes ? "txt" : "jsonl")
        .rows({frame.number}, {&result, 1}, {});
  };
  size_t restart_at = 0;
  // VOT's codes are 0 for a skipped frame, 1 for a start and 2 for a failure.
  const auto vot_row = [&](const io::Frame& frame) -> std::string {
    const io::Region& truth = clip.truth.regions[frame.number];
    const bool starts = tracker.targets().empty();
    if (starts && frame.number > 0 && (frame.number < restart_at || !in_view(truth, frame)))
      return "0";
    const Result result = follow(frame);
    if (starts) return "1";
    if (touches(result.box, truth, frame) || !in_view(truth, frame)) return io::to_text(result.box);
    tracker.remove(result.target);
    restart_at = frame.number + kFramesToRestart;
    return "2";
  };
  for (Clock::time_point before = Clock::now(); const io::Frame* const frame = frames->next();
       before = Clock::now()) {
    trial.rows += format == RowFormat::kVotResets ? vot_row(*frame) + '\n' : plain_row(*frame);
    trial.seconds +=
        io::to_text(std::chrono::duration<float>(Clock::now() - before).count()) + '\n';
    on_frame();
  }
  if (between_keys) add_untracked(trial, clip.truth.regions.size() - 1 - keys.back());
  return trial;
}

}  // namespace faf::eval
