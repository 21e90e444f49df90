#include "tools/io/raw_frame.h"

#include <algorithm>

#include "kernels/image/crop.h"
#include "tools/io/deep_samples.h"

namespace faf::io {
namespace {

using Layout = RawFormat::Layout;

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

size_t RawFormat::bytes() const {
  const size_t pixels = static_cast<size_t>(width) * height;
  if (layout == Layout::kYuv420) return pixels + 2 * halved(width) * halved(height);
  if (layout == Layout::kRgb) return 3 * pixels;
  return layout == Layout::kGrey16 ? 2 * pixels : pixels;
}

std::span<std::byte> RawFrame::reset(const RawFormat& format) {
  check_size(format.width, format.height);
  format_ = format;
  samples_.resize((format.bytes() + 1) / 2);
  return std::as_writable_bytes(std::span(samples_)).first(format.bytes());
}

std::span<const std::byte> RawFrame::bytes() const {
  return std::as_bytes(std::span(samples_)).first(format_.bytes());
}

ImageView RawFrame::convert() {
  if (format_.layout == Layout::kYuv420) return convert_yuv();
  if (format_.layout == Layout::kRgb || format_.layout == Layout::kGrey) {
    return {reinterpret_cast<const uint8_t*>(samples_.data()), format_.width, format_.height,
            format_.layout == Layout::kRgb ? PixelFormat::kRgb : PixelFormat::kGrey};
  }
  rgb_.resize(format_.width, format_.height);
  reduce_depth(samples_, rgb_);
  return rgb_.view();
}

ImageView RawFrame::convert_yuv() {
  const auto [layout, width, height, full_range, bt709] = format_;
  const std::span luma(reinterpret_cast<uint8_t*>(samples_.data()),
                       static_cast<size_t>(width) * height);
  const size_t count = halved(width) * halved(height);
  chroma_.resize(2 * count);
  interleave(luma.data() + luma.size(), luma.data() + luma.size() + count, count, chroma_.data());
  if (full_range) {
    narrow(luma, 219);
    narrow(chroma_, 224);
  }
  const ImageView view = {.pixels = luma.data(),
                          .width = width,
                          .height = height,
                          .format = bt709 ? PixelFormat::kNv12Bt709 : PixelFormat::kNv12,
                          .chroma = chroma_.data()};
  if (width % 2 == 0 && height % 2 == 0 && std::min(width, height) >= 4) return view;
  to_rgb(view, rgb_);
  return rgb_.view();
}

void to_rgb(const ImageView& frame, Image& image) {
  image.resize(frame.width, frame.height);
  if (frame.format == PixelFormat::kRgb) {
    std::copy_n(frame.pixels, image.rgb.size(), image.rgb.data());
  } else if (frame.format == PixelFormat::kGrey) {
    for (size_t i = 0; i < image.rgb.size() / 3; ++i)
      std::fill_n(&image.rgb[3 * i], 3, frame.pixels[i]);
  } else {
    const ops::YuvFactors factors = frame.format == PixelFormat::kNv12 ? ops::kBt601 : ops::kBt709;
    for (int y = 0; y < frame.height; ++y) {
      nv12_row_to_rgb(frame.pixels + y * frame.width,
                      frame.chroma + y / 2 * 2 * halved(frame.width), frame.width, factors,
                      image.pixel(0, y));
    }
  }
}

}  // namespace faf::io
