#include "runtime/arguments.h"

#include <algorithm>
#include <climits>

namespace faf::runtime {

constexpr float kMaxBoxCoordinate = 1e6F;

void check_range(const char* what, int value, int low, int high) {
  if (value < low || value > high)
    reject("{} is {}, but must be from {} to {}", what, value, low, high);
}

Image describe_image(const ImageView& image) {
  if (image.pixels == nullptr) reject("the image has no pixels");
  check_range("the image's width", image.width, 2, kMaxImageSide);
  check_range("the image's height", image.height, 2, kMaxImageSide);
  ops::Frame frame = {image.pixels, image.width, image.height, 0, 3, {0, 1, 2}};
  switch (image.format) {
    case PixelFormat::kRgb:
      break;
    case PixelFormat::kBgr:
      std::ranges::reverse(frame.colour_offsets);
      break;
    case PixelFormat::kBgra:
      std::ranges::reverse(frame.colour_offsets);
      [[fallthrough]];
    case PixelFormat::kRgba:
      frame.pixel_bytes = 4;
      break;
    case PixelFormat::kGrey:
    case PixelFormat::kNv12:
    case PixelFormat::kNv12Bt709:
      frame.pixel_bytes = 1;
      std::ranges::fill(frame.colour_offsets, 0);
      break;
    default:
      reject("there is no pixel format {}", static_cast<int>(image.format));
  }
  const int packed = image.width * frame.pixel_bytes;
  frame.row_bytes =
      image.row_bytes == 0 ? packed : static_cast<int>(std::min<size_t>(image.row_bytes, INT_MAX));
  check_range("the image's row_bytes", frame.row_bytes, packed, INT_MAX / image.height);
  frame.whole_size = {static_cast<float>(image.width), static_cast<float>(image.height)};
  if (image.format == PixelFormat::kNv12 || image.format == PixelFormat::kNv12Bt709) {
    if (image.width % 2 != 0 || image.height % 2 != 0 || std::min(image.width, image.height) < 4)
      reject("an NV12 image's sides must be even, and at least 4, not {} x {}", image.width,
             image.height);
    frame.chroma =
        image.chroma != nullptr ? image.chroma : image.pixels + image.height * frame.row_bytes;
    frame.yuv = image.format == PixelFormat::kNv12 ? ops::kBt601 : ops::kBt709;
  }
  return {frame, image.on_gpu, image.cuda_stream};
}

void check_box(const Box& box, const ImageView& image) {
  const auto refuse = [&](const std::string& cause) {
    reject("the box {:g},{:g},{:g},{:g} {}", box.x, box.y, box.w, box.h, cause);
  };
  for (const float value : {box.x, box.y, box.w, box.h}) {
    if (!(std::abs(value) <= kMaxBoxCoordinate))
      refuse("must have finite numbers, of at most a million");
  }
  if (std::min(box.w, box.h) > 0 && std::max({std::abs(box.x), std::abs(box.y), box.w, box.h}) <= 1)
    refuse("seems to be in fractions of the frame; give it in pixels");
  if (box.w < 0.01F || box.h < 0.01F) refuse("has no area");
  if (box.x >= static_cast<float>(image.width) || box.y >= static_cast<float>(image.height) ||
      box.x + box.w <= 0 || box.y + box.h <= 0) {
    refuse(faf::format("lies outside the {} x {} image", image.width, image.height));
  }
}

}  // namespace faf::runtime
