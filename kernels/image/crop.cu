// One thread for each output pixel.
#include "kernels/image/crop.h"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kThreads = 256;

__device__ void add_sample(const Frame& frame, Vec2 at, float share, float (&colour)[4]) {
  const float x = clamp(at.x, 0, static_cast<float>(frame.width - 1));
  const float y = clamp(at.y, 0, static_cast<float>(frame.height - 1));
  const int left = static_cast<int>(x);
  const int top = static_cast<int>(y);
  const float across = x - static_cast<float>(left);
  const float down = y - static_cast<float>(top);
  const int to_right = left + 1 < frame.width ? frame.pixel_bytes : 0;
  const int to_below = top + 1 < frame.height ? frame.row_bytes : 0;
  const uint8_t* const pixel = frame.pixels + top * frame.row_bytes + left * frame.pixel_bytes;
  const auto blend_row = [&](const uint8_t* level) {
    return static_cast<float>(level[0]) + across * static_cast<float>(level[to_right] - level[0]);
  };
#pragma unroll
  for (int c = 0; c < 3; ++c) {
    const float upper = blend_row(pixel + frame.colour_offsets[c]);
    const float lower = blend_row(pixel + frame.colour_offsets[c] + to_below);
    colour[c] += share * (upper + down * (lower - upper));
  }
}

__global__ void crop_kernel(const __grid_constant__ Crop op) {
  const int pixel = grid_thread();
  if (!op.batch.open(target()) || pixel >= op.out.height * op.out.width) return;
  const int row = pixel / op.out.width;
  const auto x = static_cast<float>(pixel % op.out.width);
  const auto y = static_cast<float>(row);
  const Frame& frame = *op.frame[target()];
  const Window& window = *op.window[target()];
  float colour[kImageChannels] = {};
  add_sample(frame, window.first(x, y), window.share, colour);
  if (window.share < 1) add_sample(frame, window.second(x, y), 1 - window.share, colour);
#pragma unroll
  for (int c = 0; c < 3; ++c) colour[c] = colour[c] * op.gain[c] + op.offset[c];
  store_halves(colour, op.out.of<Half>(target()) + pixel * kImageChannels);
}

}  // namespace

void launch(const Crop& op, const cuda::Context& context) {
  context.launch(crop_kernel, op, kThreads, ceil_div(op.out.height * op.out.width, kThreads));
}

}  // namespace faf::ops
