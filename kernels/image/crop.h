// Crop, resize and normalise in one pass. With an affine window it also shifts, mirrors and
// rotates, and with two windows it blends them, which is FAF's sample fusion.
//
// Maths:  out[y, x] = gain * (share * I(first(x, y)) + (1 - share) * I(second(x, y))) + offset,
//         where I is the frame, interpolated bilinearly, with its border repeated.
// Shapes: out is [S, S, 4]: red, green, blue and a zero, so that a pixel is one aligned word.
#pragma once

#include <cstdint>

#include "kernels/core/views.h"
#include "kernels/rules/box.h"

namespace faf::ops {

inline constexpr int kImageChannels = 4;

// An 8-bit image of at least 4 and under 2^31 bytes. It lives in device memory, so a plan outlasts
// it.
struct Frame {
  const uint8_t* pixels;
  int width, height;
  int row_bytes, pixel_bytes;
  int colour_offsets[3];  // Where red, green and blue lie in a pixel.
};

// From crop pixels to frame pixels.
struct Affine {
  Vec2 origin, right, down;

  FAF_HD Vec2 operator()(float x, float y) const { return origin + right * x + down * y; }
};

struct Window {
  Affine first;
  Affine second = {};
  float share = 1;  // At 1 the second window is not read.
};

struct Crop {
  Batch batch;
  PerTarget<const Frame> frame;
  PerTarget<const Window> window;
  Map out;
  float gain[3];
  float offset[3];
};

inline void check(const Crop& op) {
  require(op.out.channels == kImageChannels, "crop", "the output must have 4 channels");
  require(op.out.width % kRowMultiple == 0, "crop", "the width must be a multiple of 16");
}

void run(const Crop& op, cpu::Context& context);
void launch(const Crop& op, const cuda::Context& context);

}  // namespace faf::ops
