// One thread for each output pixel.
#include "kernels/image/crop.h"

#include "kernels/cuda/block.cuh"
#include "kernels/cuda/halves.cuh"

namespace faf::ops {
namespace {
using namespace cuda;

constexpr int kThreads = 256;

__device__ __forceinline__ void read_pixel(const Frame& frame, int x, int y, float (&colour)[3]) {
  const uint8_t* const pixel = frame.pixels + y * frame.row_bytes + x * frame.pixel_bytes;
  if (frame.chroma == nullptr) {
#pragma unroll
    for (int c = 0; c < 3; ++c) colour[c] = pixel[frame.colour_offsets[c]];
    return;
  }
  const uint8_t* const pair = frame.chroma + y / 2 * frame.row_bytes + x / 2 * 2;
  const float luma = (static_cast<float>(*pixel) - kLumaBlack) * kLumaGain;
  const float u = static_cast<float>(pair[0]) - kChromaZero;
  const float v = static_cast<float>(pair[1]) - kChromaZero;
  colour[0] = clamp(luma + v * frame.yuv.red_v, 0, 255);
  colour[1] = clamp(luma + u * frame.yuv.green_u + v * frame.yuv.green_v, 0, 255);
  colour[2] = clamp(luma + u * frame.yuv.blue_u, 0, 255);
}

__device__ __forceinline__ void add_sample(const Frame& frame, Vec2 at, float share,
                                           float (&sums)[4]) {
  const float x = clamp(at.x - frame.origin.x, 0, static_cast<float>(frame.width - 1));
  const float y = clamp(at.y - frame.origin.y, 0, static_cast<float>(frame.height - 1));
  const int left = min(static_cast<int>(x), frame.width - 2);
  const int top = min(static_cast<int>(y), frame.height - 2);
  const float across = x - static_cast<float>(left);
  const float down = y - static_cast<float>(top);
#pragma unroll
  for (int corner = 0; corner < 4; ++corner) {
    float colour[3];
    read_pixel(frame, left + corner % 2, top + corner / 2, colour);
    const float weight =
        share * (corner / 2 == 0 ? 1 - down : down) * (corner % 2 == 0 ? 1 - across : across);
#pragma unroll
    for (int c = 0; c < 3; ++c) sums[c] += weight * colour[c];
  }
}

__global__ void crop_kernel(const __grid_constant__ Crop op) {
  const int pixel = grid_thread();
  if (!enter(op.batch) || pixel >= op.out.height * op.out.width) return;
  const int row = pixel / op.out.width;
  const auto x = static_cast<float>(pixel % op.out.width);
  const auto y = static_cast<float>(row);
  const Frame& frame = *op.frame[target()];
  const Window window = op.window_of(target());
  float colour[kImageChannels] = {};
  add_sample(frame, window.first(x, y), window.share, colour);
  if (window.share < 1) add_sample(frame, window.second(x, y), 1 - window.share, colour);
#pragma unroll
  for (int c = 0; c < 3; ++c) colour[c] = colour[c] * op.gain[c] + op.offset[c];
  store_halves(colour, op.out.of<Half>(target()) + pixel * kImageChannels);
}

}  // namespace

void launch(const Crop& op, cuda::Context& context) {
  context.launch(crop_kernel, op, kThreads, ceil_div(op.out.height * op.out.width, kThreads));
}

}  // namespace faf::ops
