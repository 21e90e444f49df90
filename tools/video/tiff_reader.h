// The pages of a TIFF file as frames.
#pragma once

#include "tools/video/library.h"

namespace faf::video {

std::unique_ptr<Reader> open_tiff(const Source& source);

}  // namespace faf::video
