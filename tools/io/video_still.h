// The image formats that the video plugin decodes: TIFF and WebP.
#pragma once

#include "tools/io/image.h"

namespace faf::io {

bool needs_video_plugin(std::string_view bytes);
// As decode_image. A file of several pictures is refused.
void decode_with_video_plugin(std::string_view bytes, Image& image, bool upright);

}  // namespace faf::io
