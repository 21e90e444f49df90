#include "tools/io/frames.h"

#include "tools/io/wording.h"

namespace faf::io {

void FrameRange::check(size_t frames) const {
  const size_t furthest = last.value_or(first.value_or(0));
  if (furthest < frames) return;
  throw bad_input("it has no frame {}, only {}", furthest,
                  frames == 0 ? "none" : faf::format("0 to {}", frames - 1));
}

std::string unlike_first(const ImageView& frame, const ImageView& first) {
  return faf::format("it is {} x {} pixels, but the first frame is {} x {}", frame.width,
                     frame.height, first.width, first.height);
}

void check_same_size(const std::string& name, const ImageView& frame, const ImageView& first) {
  if (frame.width != first.width || frame.height != first.height)
    throw file_error(name, unlike_first(frame, first));
}

}  // namespace faf::io
