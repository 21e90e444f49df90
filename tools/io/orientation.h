// EXIF orientation, so that a box lands on the picture as a viewer shows it.
#pragma once

#include <string_view>

#include "tools/io/image.h"

namespace faf::io {

// From a JPEG's APP1 segment: 1 to 8, or 0 if it states none.
int exif_orientation(std::string_view segment);

void turn_upright(Image& image, int orientation);

}  // namespace faf::io
