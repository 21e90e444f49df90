#include "tools/io/raw_frame.h"

#include <algorithm>
#include <cstring>

#include "kernels/image/crop.h"
#include "tools/io/deep_samples.h"
#include "tools/io/orientation.h"

namespace faf::io {
namespace {

using Layout = video::Picture::Layout;

size_t halved(int side) { return (side + 1) / 2; }

// From 0...255 to 16...16 + span.
void narrow(std::span<uint8_t> values, int span) {
  const auto gain = static_cast<uint16_t>(span + 1);
  for (uint8_t& value : values) value = static_cast<uint16_t>(value * gain + 128) / 256 + 16;
}

void interleave(const uint8_t* __restrict u, const uint8_t* __restrict v, size_t count,
                uint8_t* __restrict pairs) {
  for (size_t i = 0; i < count; ++i) {
    pairs[2 * i] = u[i];
    pairs[2 * i + 1] = v[i];
  }
}

void nv12_row_to_rgb(const uint8_t* luma, const uint8_t* pairs, size_t width,
                     const ops::YuvFactors& factors, uint8_t* rgb) {
  const auto level = [](float value) {
    return static_cast<uint8_t>(std::clamp(static_cast<int>(value + 256.5F) - 256, 0, 255));
  };
  for (size_t x = 0; x < width; ++x) {
    const float y = (static_cast<float>(luma[x]) - ops::kLumaBlack) * ops::kLumaGain;
    const float u = static_cast<float>(pairs[x - x % 2]) - ops::kChromaZero;
    const float v = static_cast<float>(pairs[x - x % 2 + 1]) - ops::kChromaZero;
    rgb[3 * x] = level(y + factors.red_v * v);
    rgb[3 * x + 1] = level(y + factors.green_u * u + factors.green_v * v);
    rgb[3 * x + 2] = level(y + factors.blue_u * u);
  }
}

}  // namespace

ImageView RawFrame::convert(video::Picture picture) {
  picture_ = std::move(picture);
  if (picture_.layout == Layout::kYuv420) return convert_yuv();
  const ImageView view =
      picture_.layout == Layout::kPacked16
          ? convert_deep()
          : ImageView{picture_.planes[0], picture_.width, picture_.height,
                      picture_.channels == 1 ? PixelFormat::kGrey : PixelFormat::kRgb,
                      picture_.row_bytes[0]};
  const int orientation =
      picture_.exif.empty() ? picture_.orientation : exif_orientation(picture_.exif);
  if (orientation <= 1) return view;
  if (picture_.layout == Layout::kPacked8) to_rgb(view, rgb_);
  turn_upright(rgb_, orientation);
  return rgb_.view();
}

ImageView RawFrame::convert_deep() {
  rgb_.resize(picture_.width, picture_.height);
  const size_t row = static_cast<size_t>(picture_.width) * picture_.channels;
  deep_.resize(row * picture_.height);
  for (int y = 0; y < picture_.height; ++y)
    std::memcpy(&deep_[y * row], picture_.planes[0] + y * picture_.row_bytes[0], 2 * row);
  reduce_depth(deep_, rgb_);
  return rgb_.view();
}

ImageView RawFrame::convert_yuv() {
  const auto& [planes, row_bytes] = std::tie(picture_.planes, picture_.row_bytes);
  const auto [width, height] = std::pair(picture_.width, picture_.height);
  ImageView view = {.pixels = planes[0],
                    .width = width,
                    .height = height,
                    .format = picture_.bt709 ? PixelFormat::kNv12Bt709 : PixelFormat::kNv12,
                    .row_bytes = std::max(row_bytes[0], 2 * halved(width))};
  chroma_.resize(view.row_bytes * halved(height));
  for (size_t y = 0; y < halved(height); ++y) {
    interleave(planes[1] + y * row_bytes[1], planes[2] + y * row_bytes[2], halved(width),
               &chroma_[y * view.row_bytes]);
  }
  view.chroma = chroma_.data();
  if (picture_.full_range || view.row_bytes != row_bytes[0]) {
    luma_.resize(view.row_bytes * height);
    for (int y = 0; y < height; ++y)
      std::copy_n(planes[0] + y * row_bytes[0], width, &luma_[y * view.row_bytes]);
    view.pixels = luma_.data();
  }
  if (picture_.full_range) {
    narrow(luma_, 219);
    narrow(chroma_, 224);
  }
  if (width % 2 == 0 && height % 2 == 0 && std::min(width, height) >= 4) return view;
  to_rgb(view, rgb_);
  return rgb_.view();
}

void to_rgb(const ImageView& frame, Image& image) {
  image.resize(frame.width, frame.height);
  const size_t width = frame.width;
  const size_t packed = frame.format == PixelFormat::kRgb ? 3 * width : width;
  const size_t row_bytes = frame.row_bytes == 0 ? packed : frame.row_bytes;
  const uint8_t* const chroma =
      frame.chroma != nullptr ? frame.chroma : frame.pixels + frame.height * row_bytes;
  const ops::YuvFactors factors = frame.format == PixelFormat::kNv12 ? ops::kBt601 : ops::kBt709;
  for (int y = 0; y < frame.height; ++y) {
    const uint8_t* const row = frame.pixels + y * row_bytes;
    uint8_t* const rgb = image.pixel(0, y);
    if (frame.format == PixelFormat::kRgb) {
      std::copy_n(row, packed, rgb);
    } else if (frame.format == PixelFormat::kGrey) {
      for (size_t x = 0; x < width; ++x) std::fill_n(&rgb[3 * x], 3, row[x]);
    } else {
      nv12_row_to_rgb(row, chroma + y / 2 * row_bytes, width, factors, rgb);
    }
  }
}

size_t plane_bytes(const video::Picture& picture, size_t plane) {
  if (plane > 0 && picture.layout != Layout::kYuv420) return 0;
  if (plane > 0)
    return (halved(picture.height) - 1) * picture.row_bytes[plane] + halved(picture.width);
  const size_t pixel_bytes = picture.channels * (picture.layout == Layout::kPacked16 ? 2UL : 1UL);
  return (picture.height - 1) * picture.row_bytes[0] + picture.width * pixel_bytes;
}

}  // namespace faf::io
