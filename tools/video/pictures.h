// A decoded frame as a Picture: upright, and in one of its few layouts.
#pragma once

#include "tools/video/filter.h"
#include "tools/video/library.h"

namespace faf::video {

// What a player does to a frame: it turns it, and then perhaps swaps left and right.
struct Turn {
  double clockwise_degrees = 0;  // From 0 to 360.
  bool mirrored = false;
};

Turn turn_of(const AVStream& stream, const AVFrame& frame);

// A frame that needs nothing done is not copied.
Picture to_picture(AVFrame& frame, const Turn& turn, Filter& filter);

}  // namespace faf::video
