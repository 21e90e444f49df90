// Tracks one stretch of one target from its keys.
#pragma once

#include <functional>

#include "tools/keys/keys.h"
#include "tools/track/job.h"

namespace faf::keys {

class FrameWindow;

// One direction's result, before the two are joined.
struct Step {
  size_t frame;
  Result result;
  bool backwards;
};

// It returns false to cancel.
using OnStep = std::function<bool(const Step&)>;

// Use it from one thread at a time.
class Filler {
 public:
  explicit Filler(const track::Setup& setup);

  // Reads only the stretch's own frames of the job's input. Empty if it was cancelled.
  std::optional<Filled> fill(const Stretch& stretch, const track::Job& job, const OnStep& on_step);
  std::optional<Filled> fill(const Stretch& stretch, FrameWindow& frames, const OnStep& on_step);

  const Tracker& tracker() const { return tracker_; }

 private:
  // From the box on `from`, up to the frame `to` or the input's end. Empty if it was cancelled.
  std::optional<Filled> follow(FrameWindow& frames, size_t from, const Box& box, size_t to,
                               const OnStep& on_step);

  Tracker tracker_;
};

}  // namespace faf::keys
