#include "tools/eval/trial.h"

#include <chrono>

#include "tools/eval/overlap.h"
#include "tools/io/text.h"

namespace faf::eval {
namespace {

constexpr size_t kFramesToRestart = 5;

class Trialist {
 public:
  Trialist(Clip clip, const track::Setup& setup, bool resets)
      : truth_(std::move(clip.truth.regions)),
        resets_(resets),
        tracker_(setup.model, setup.options),
        frames_(io::open_images(std::move(clip.frames), tracker_)) {}

  // Empty after the last frame.
  std::string next_row() {
    const io::Frame* const frame = frames_->next();
    if (!frame) return "";
    if (frame->number == 0) {
      target_ = tracker_.add(frame->for_tracker, truth_[0].box());
      return resets_ ? "1" : io::to_text(truth_[0].box());
    }
    if (restart_at_) return await_restart(*frame);
    const Result result = tracker_.track(frame->for_tracker, frames_->meanwhile())[0];
    status_ = result.status;
    if (!resets_ || !misses(result.box, *frame)) return io::to_text(result.box);
    restart_at_ = frame->number + kFramesToRestart;
    return "2";
  }

  Status status() const { return status_; }

 private:
  static double share(const io::Region& a, const io::Region& b, const io::Frame& frame) {
    return pixel_overlap(a, b, {frame.pixels.width, frame.pixels.height});
  }

  // Out of sight, a target can be neither missed nor started on.
  bool in_sight(const io::Frame& frame) const {
    const io::Region& truth = truth_[frame.number];
    return share(truth, {truth.x, truth.y, truth.w, truth.h}, frame) > 0;
  }

  bool misses(const Box& box, const io::Frame& frame) const {
    return share({box.x, box.y, box.w, box.h}, truth_[frame.number], frame) == 0 && in_sight(frame);
  }

  std::string await_restart(const io::Frame& frame) {
    if (frame.number < restart_at_ || !in_sight(frame)) return "0";
    tracker_.restart(target_, frame.for_tracker, truth_[frame.number].box());
    restart_at_.reset();
    return "1";
  }

  std::vector<io::Region> truth_;
  bool resets_;
  Tracker tracker_;
  std::unique_ptr<io::Frames> frames_;
  int target_ = 0;
  Status status_ = Status::kTracked;
  std::optional<size_t> restart_at_;
};

}  // namespace

Trial run_trial(Clip clip, const track::Setup& setup, bool resets,
                const std::function<void()>& on_frame) {
  using Clock = std::chrono::steady_clock;
  Trialist trialist(std::move(clip), setup, resets);
  Trial trial;
  Clock::time_point before = Clock::now();
  for (std::string row; !(row = trialist.next_row()).empty(); before = Clock::now()) {
    trial.seconds +=
        io::to_text(std::chrono::duration<float>(Clock::now() - before).count()) + '\n';
    trial.rows += row + '\n';
    if (!resets) trial.statuses += std::string(to_string(trialist.status())) + '\n';
    on_frame();
  }
  return trial;
}

}  // namespace faf::eval
