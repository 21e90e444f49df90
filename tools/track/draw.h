// Boxes and captions on a frame.
#pragma once

#include <array>
#include <string>

#include "tools/io/image.h"
#include "tools/track/results.h"

namespace faf::track {

using Colour = std::array<uint8_t, 3>;

void outline(io::Image& image, const Box& box, const Colour& colour, int thickness);

// The frame's number, and each box: green, amber or red by its status, under a caption with its
// name and, unless the score is NaN, its status and score.
void draw_results(io::Image& image, size_t frame, std::span<const Result> results,
                  const Labels& labels);

}  // namespace faf::track
