#include "tools/io/frames.h"

#include <stdexcept>

namespace faf::io {

void FrameRange::check(size_t frames) const {
  const size_t furthest = last.value_or(first.value_or(0));
  if (furthest < frames) return;
  throw std::invalid_argument("it has no frame " + std::to_string(furthest) + ", only " +
                              (frames == 0 ? "none" : "0 to " + std::to_string(frames - 1)));
}

std::string size_change(int width, int height, const ImageView& first) {
  return "it is " + std::to_string(width) + " x " + std::to_string(height) +
         " pixels, but the first frame is " + std::to_string(first.width) + " x " +
         std::to_string(first.height);
}

}  // namespace faf::io
