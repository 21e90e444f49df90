// Boxes and captions on a frame.
#pragma once

#include <array>
#include <string>

#include "tools/io/image.h"

namespace faf::track {

using Colour = std::array<uint8_t, 3>;

void outline(io::Image& image, const Box& box, const Colour& colour, int thickness);

// Green, amber or red by its status, under a caption with its name, status and score.
void draw_result(io::Image& image, const Result& result, const std::string& name);
void draw_frame_number(io::Image& image, size_t number);

}  // namespace faf::track
