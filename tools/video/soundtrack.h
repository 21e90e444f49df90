// Decoded sound on its way from a reader's thread to a writer's.
#pragma once

#include <deque>
#include <mutex>

#include "tools/video/libav.h"

namespace faf::video {

// A frame's pts is in units of AV_TIME_BASE, on the clock of Reader::time().
class Soundtrack {
 public:
  void push(Owned<AVFrame> frame) {
    const std::scoped_lock lock(mutex_);
    if (frames_.size() == kMostFrames) frames_.pop_front();
    frames_.push_back(std::move(frame));
  }

  // Null unless the next frame starts before this time.
  Owned<AVFrame> pop_before(int64_t time) {
    const std::scoped_lock lock(mutex_);
    if (frames_.empty() || frames_.front()->pts >= time) return nullptr;
    Owned<AVFrame> frame = std::move(frames_.front());
    frames_.pop_front();
    return frame;
  }

  // About a minute, which is more than any file stores its sound ahead.
  static constexpr size_t kMostFrames = 3000;

 private:
  std::mutex mutex_;
  std::deque<Owned<AVFrame>> frames_;
};

}  // namespace faf::video
