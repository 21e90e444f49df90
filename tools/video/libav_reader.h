// Any video that FFmpeg's libraries can decode.
#pragma once

#include "tools/video/library.h"

namespace faf::video {

std::unique_ptr<Reader> open_with_libav(const Source& source);

}  // namespace faf::video
