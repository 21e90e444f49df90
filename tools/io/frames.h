// The frames of a folder, a video or a stream, one at a time.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "faf/tracker.h"

namespace faf::video {
class Soundtrack;
}

namespace faf::io {

// Frames are numbered from 0, and keep their numbers whichever are picked.
struct FrameRange {
  std::optional<size_t> first = {};
  std::optional<size_t> last = {};  // Inclusive.
  size_t step = 1;
  bool reverse = false;  // From the last back to the first.
  // In place of `first` and `last`, in seconds: the first frame from then on, and the last until
  // then. Only a video takes them.
  std::optional<double> first_time = {}, last_time = {};

  // Throws std::invalid_argument if it reaches past an input of this many frames.
  void check(size_t frames) const;
  size_t count(size_t frames) const {
    return (last.value_or(frames - 1) - first.value_or(0)) / step + 1;
  }
  // The number of the frame that comes at this place.
  size_t number(size_t place, size_t frames) const {
    return reverse ? last.value_or(frames - 1) - place * step : first.value_or(0) + place * step;
  }
};

struct Reading {
  FrameRange range = {};
  bool upright = true;         // Turns frames as viewers and players do.
  bool accept_damage = false;  // Takes a video's frames as its decoder patches them.
  bool live = false;           // Takes the newest frame, and connects again after a loss.
  bool keep_sound = false;     // For a preview.
};

struct Frame {
  size_t number;
  ImageView pixels;
  ImageView for_tracker;  // The same, perhaps already on its device.
  // In seconds since frame 0, if the input has timestamps.
  std::optional<double> time = {};
  double pixel_aspect = 1;  // A pixel's width over its height.
  std::shared_ptr<video::Soundtrack> sound = {};
};

class Frames {
 public:
  virtual ~Frames() = default;

  // Null after the last, and valid until the next call. A bad frame, or one of another size, throws
  // when its turn comes. So does Ctrl-C, except on a stream or a camera, which it ends.
  virtual const Frame* next() = 0;
  // Decoding to hand to Tracker::track along with the latest frame.
  virtual SideWork meanwhile() { return {}; }
  // Of the whole input. A video's is 0 until next() has ended, and goes only a step past `last`.
  virtual size_t total() const = 0;
  // How many cores the decoding would keep busy beside a tracker. It may wait for the first frame.
  virtual int cores_wanted() { return 0; }
  virtual double frames_per_second() const { return 30; }
  // So far, by Reading::live: the frames that came while the tracker was busy.
  virtual size_t dropped() const { return 0; }
};

// The words for a frame of another size.
std::string unlike_first(const ImageView& frame, const ImageView& first);
// Throws an error under this name unless the frame is as large as the first.
void check_same_size(const std::string& name, const ImageView& frame, const ImageView& first);

}  // namespace faf::io
