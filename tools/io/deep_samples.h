// From 16 bits to 8. A thermal camera's values fill a narrow range, which would turn flat.
#pragma once

#include <cstdint>
#include <span>

#include "tools/io/image.h"

namespace faf::io {

// Fills an image of the same size from grey, grey and alpha, RGB or RGBA. The values that the frame
// uses are stretched, and the gaps between them closed. A frame that uses many is only scaled.
void reduce_depth(std::span<const uint16_t> samples, Image& image);

}  // namespace faf::io
