#pragma once

#include <algorithm>
#include <stdexcept>

#include "faf/tracker.h"
#include "kernels/core/format.h"

namespace faf::video {

// Throws std::runtime_error unless a frame may have this size.
inline void check_sides(int64_t width, int64_t height) {
  if (std::min(width, height) >= 2 && std::max(width, height) <= kMaxImageSide) return;
  throw std::runtime_error(faf::format("it is {} x {} pixels, but a side must be from 2 to {}",
                                       width, height, kMaxImageSide));
}

}  // namespace faf::video
