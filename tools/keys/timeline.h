// Every target's result, frame after frame. It holds one stretch of each.
#pragma once

#include "tools/keys/filler.h"
#include "tools/keys/frame_window.h"
#include "tools/keys/review.h"

namespace faf::keys {

class Timeline {
 public:
  // All must outlive it.
  Timeline(const Keys& keys, const std::map<Stretch, Filled>& known, const track::Setup& setup,
           FrameWindow& frames);

  // For rising frames, which the input must have. Those that are passed over are tracked too.
  std::span<const Result> results_on(size_t frame);

  // Since the first frame that was asked for.
  std::map<int, std::vector<Doubt>> doubts() const;
  const Tracker& tracker() const { return filler_.tracker(); }

 private:
  struct Lane {
    int target;
    std::deque<Stretch> stretches;  // The current one, and those to come.
    Filled filled = {};
    std::optional<int> slot = {};  // In the follower, in place of `filled`.
    std::vector<Doubt> doubts = {};
  };

  size_t skip_to(size_t frame);
  void step(size_t frame);
  void start(Lane& lane);

  const std::map<Stretch, Filled>& known_;
  const track::Setup& setup_;
  FrameWindow& frames_;
  Filler filler_;
  // For all the stretches that have no second box. They need no frame twice.
  std::optional<Tracker> follower_;
  std::vector<Lane> lanes_;
  std::vector<Result> results_;
  std::optional<size_t> first_asked_;
  size_t next_ = 0;
};

}  // namespace faf::keys
