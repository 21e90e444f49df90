// Crop, resize and normalise in one pass. With an affine window it also shifts, mirrors and
// rotates, and with two windows it blends them, which is FAF's sample fusion.
//
// Maths:  out[y, x] = gain * (share * I(first(x, y)) + (1 - share) * I(second(x, y))) + offset,
//         where I is the frame, interpolated bilinearly, with its border repeated.
// Shapes: out is [S, S, 4]: red, green, blue and a zero, so that a pixel is one aligned word.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/core/region.h"

namespace faf::ops {

inline constexpr int kImageChannels = 4;

// How limited-range YUV becomes RGB: the factors of V in red, U and V in green, and U in blue.
struct YuvFactors {
  float red_v, green_u, green_v, blue_u;
};
inline constexpr YuvFactors kBt601 = {1.596027F, -0.391762F, -0.812968F, 2.017232F};
inline constexpr YuvFactors kBt709 = {1.792741F, -0.213249F, -0.532909F, 2.112402F};
inline constexpr float kLumaGain = 255.0F / 219;
inline constexpr float kLumaBlack = 16;
inline constexpr float kChromaZero = 128;

// An 8-bit image of at least 2 x 2 pixels, with planes of 4 to 2^31 bytes. It lives in device
// memory, so a plan outlasts it.
struct Frame {
  const uint8_t* pixels;
  int width, height;
  int row_bytes, pixel_bytes;
  int colour_offsets[3];  // Where red, green and blue lie in a pixel.
  // NV12: the pixels are luma, and this plane has U and V for each 2 x 2 of them, in rows as long.
  const uint8_t* chroma = nullptr;
  YuvFactors yuv = {};
  // Where only a part of the image was uploaded: that part's corner, and the whole image's size.
  Vec2 origin = {};
  Vec2 whole_size = {};
};

// From crop pixels to frame pixels.
struct Affine {
  Vec2 origin, right, down;

  FAF_HD Vec2 operator()(float x, float y) const { return origin + right * x + down * y; }
  // Spans `factor` times as much, around the same middle.
  FAF_HD Affine zoomed(float factor, int side) const {
    const float shift = static_cast<float>(side - 1) / 2 * (1 - factor);
    return {(*this)(shift, shift), right * factor, down * factor};
  }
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
  float zoom = 1;  // Of the first window.

  FAF_HD Window window_of(int target) const {
    const Window& given = *window[target];
    return {given.first.zoomed(zoom, out.width), given.second, given.share};
  }
};

// The part of a whole frame that a crop reads. It is never empty, and NV12 can be cut along it.
inline Region sampled_region(const Affine& window, int side, const Frame& frame) {
  const auto last = static_cast<float>(side - 1);
  const auto span = [&](float Vec2::*axis, int count) {
    const auto [low, high] = std::minmax({window(0, 0).*axis, window(last, 0).*axis,
                                          window(0, last).*axis, window(last, last).*axis});
    // A pixel to spare on each side allows for a device that rounds differently.
    const int first = to_index(low - 1, count - 2) / 2 * 2;
    return std::pair{first, std::clamp(to_index(high + 4, count + 1) / 2 * 2, first + 2, count)};
  };
  const auto [left, right] = span(&Vec2::x, frame.width);
  const auto [top, bottom] = span(&Vec2::y, frame.height);
  return {left, top, right, bottom};
}

inline void check(const Crop& op) {
  require_shape("crop", "the output", op.out, op.out.height, op.out.width, kImageChannels);
  require_multiple("crop", "the width", op.out.width);
}

void run(const Crop& op, cpu::Context& context);
void launch(const Crop& op, cuda::Context& context);

}  // namespace faf::ops
