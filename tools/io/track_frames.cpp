#include "tools/io/track_frames.h"

#include <algorithm>
#include <chrono>
#include <exception>

#include "tools/io/file.h"
#include "tools/io/image.h"

namespace faf::io {
namespace {

constexpr int kMaxFramesAtOnce = 4;

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string size_text(int width, int height) {
  return std::to_string(width) + " x " + std::to_string(height);
}

// Two groups of frames: while one is tracked, the next is decoded and sent to the device, with a
// thread for each frame.
class FrameRing {
 public:
  FrameRing(const Tracker& tracker, std::span<const std::filesystem::path> paths, size_t group)
      : paths_(paths) {
    while (slots_.size() < 2 * group) slots_.push_back({FrameSlot(tracker)});
  }

  void decode(size_t frame) noexcept {
    Slot& slot = slots_[frame % slots_.size()];
    try {
      read_image(paths_[frame], slot.image);
      slot.view = slot.device.fill(slot.image.view());
    } catch (...) {
      slot.error = std::current_exception();
    }
  }

  ImageView view(size_t frame) const {
    const Slot& slot = slots_[frame % slots_.size()];
    if (slot.error) std::rethrow_exception(slot.error);
    return slot.view;
  }

 private:
  struct Slot {
    FrameSlot device;
    Image image = {};
    ImageView view = {};
    std::exception_ptr error = nullptr;
  };

  std::span<const std::filesystem::path> paths_;
  std::vector<Slot> slots_;
};

}  // namespace

Timing track_frames(Tracker& tracker, std::span<const std::filesystem::path> frames,
                    const Box& start, const std::function<void(size_t, const Result&)>& on_result) {
  const size_t group = std::clamp(tracker.threads(), 1, kMaxFramesAtOnce);
  FrameRing ring(tracker, frames, group);
  const double started = seconds_now();
  ring.decode(0);
  const ImageView first = ring.view(0);
  on_result(0, {tracker.add(first, start), start, 1, Status::kTracked});
  const double learned = seconds_now();

  size_t decoded = std::min<size_t>(2, frames.size());
  if (decoded == 2) ring.decode(1);
  SideWork decode_ahead = {0, [&](int number) { ring.decode(decoded + number); }};
  for (size_t frame = 1; frame < frames.size(); ++frame) {
    const ImageView image = ring.view(frame);
    if (image.width != first.width || image.height != first.height) {
      throw file_error(frames[frame], "it is " + size_text(image.width, image.height) +
                                          " pixels, but the first frame is " +
                                          size_text(first.width, first.height));
    }
    decode_ahead.count =
        decoded - frame <= group ? static_cast<int>(std::min(group, frames.size() - decoded)) : 0;
    for (const Result& result : tracker.track(image, decode_ahead)) on_result(frame, result);
    decoded += decode_ahead.count;
  }
  return {learned - started, seconds_now() - learned};
}

}  // namespace faf::io
