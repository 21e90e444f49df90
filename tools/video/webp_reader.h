// A WebP file's picture, or those of its animation.
#pragma once

#include "tools/video/library.h"

namespace faf::video {

std::unique_ptr<Reader> open_webp(const Source& source);

}  // namespace faf::video
