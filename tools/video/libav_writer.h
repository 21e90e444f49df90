// A video file with the times, the pixel aspect and the sound that it is given.
#pragma once

#include "tools/video/library.h"

namespace faf::video {

std::unique_ptr<Writer> record_with_libav(const Recording& recording);

}  // namespace faf::video
