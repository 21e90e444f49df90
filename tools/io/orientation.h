// EXIF orientation, so that a box lands on the picture as a viewer shows it.
#pragma once

#include <string_view>

#include "tools/io/image.h"

namespace faf::io {

// From 1 to 8, or 0 if none is stated.
int jpeg_orientation(std::string_view app1_segment);
// Of a TIFF directory, with or without the signature that a JPEG puts before it.
int exif_orientation(std::string_view block);
int png_orientation(std::string_view file);

void turn_upright(Image& image, int orientation);

}  // namespace faf::io
