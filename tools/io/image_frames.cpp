#include "tools/io/image_frames.h"

#include <algorithm>
#include <exception>

#include "tools/io/frame_order.h"
#include "tools/io/image.h"
#include "tools/io/interrupt.h"

namespace faf::io {
namespace {

constexpr int kMaxFramesAtOnce = 4;

// Each row after a hole would be taken for another frame's.
void check_no_holes(const std::vector<std::filesystem::path>& paths, const FrameRange& range) {
  const std::optional<size_t> hole = first_hole(paths);
  if (hole && *hole <= range.last.value_or(*hole)) {
    throw file_error(
        paths[*hole],
        "frames are missing between {} and it; --accept-damage tracks those that are there",
        paths[*hole - 1].filename().string());
  }
}

// Two groups of frames: while one is tracked, the next is decoded and sent to the device, with a
// thread for each frame.
class ImageFrames final : public Frames {
 public:
  ImageFrames(ImageFiles files, const Tracker* tracker, const Reading& reading)
      : files_(std::move(files)),
        reading_(reading),
        group_(tracker != nullptr ? std::min(tracker->threads(), kMaxFramesAtOnce) : 1) {
    reading.range.check(files_.paths.size());
    if (!reading.accept_damage) check_no_holes(files_.paths, reading.range);
    count_ = reading.range.count(files_.paths.size());
    slots_.resize(2 * group_);
    for (Slot& slot : slots_) {
      if (tracker != nullptr) slot.device.emplace(*tracker);
    }
  }

  const Frame* next() override {
    if (given_ == count_) return nullptr;
    throw_if_interrupted();
    Slot& slot = slots_[given_ % slots_.size()];
    if (slot.place != given_) decode(given_);
    if (slot.error) std::rethrow_exception(slot.error);
    if (given_++ == 0) first_ = slot.frame.pixels;
    if (!files_.may_change_size)
      check_same_size(files_.paths[slot.frame.number], slot.frame.pixels, first_);
    return &slot.frame;
  }

  SideWork meanwhile() override {
    size_t from = given_;
    while (from < given_ + group_ && slots_[from % slots_.size()].place == from) ++from;
    const size_t count = from < given_ + group_ ? std::min(group_, count_ - from) : 0;
    return {static_cast<int>(count), [this, from](int number) { decode(from + number); }};
  }

  size_t total() const override { return files_.paths.size(); }

 private:
  struct Slot {
    std::optional<FrameSlot> device = {};
    size_t place = SIZE_MAX;
    Image image = {};
    Frame frame = {};
    std::exception_ptr error = nullptr;
  };

  void decode(size_t place) noexcept {
    Slot& slot = slots_[place % slots_.size()];
    slot.place = place;
    const size_t number = reading_.range.number(place, total());
    const std::filesystem::path& path = files_.paths[number];
    try {
      naming(path, [&] { decode_image(files_.read(path), slot.image, reading_.upright); });
      const ImageView pixels = slot.image.view();
      slot.frame = {number, pixels, slot.device ? slot.device->fill(pixels) : pixels};
    } catch (...) {
      slot.error = std::current_exception();
    }
  }

  ImageFiles files_;
  Reading reading_;
  size_t group_;
  size_t count_ = 0;
  size_t given_ = 0;
  ImageView first_ = {};
  std::vector<Slot> slots_;
};

}  // namespace

std::unique_ptr<Frames> open_images(ImageFiles files, const Tracker& tracker,
                                    const Reading& reading) {
  return std::make_unique<ImageFrames>(std::move(files), &tracker, reading);
}

std::unique_ptr<Frames> open_images(ImageFiles files, const Reading& reading) {
  return std::make_unique<ImageFrames>(std::move(files), nullptr, reading);
}

}  // namespace faf::io
