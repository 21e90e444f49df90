// A video's frame as its decoder gives it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tools/io/image.h"

namespace faf::io {

struct RawFormat {
  enum class Layout { kYuv420, kRgb, kGrey, kGrey16 };

  Layout layout;
  int width, height;
  bool full_range = false;  // These two are of YUV.
  bool bt709 = false;

  size_t bytes() const;
};

class RawFrame {
 public:
  // Where to put the bytes of a frame of this format.
  std::span<std::byte> reset(const RawFormat& format);
  const RawFormat& format() const { return format_; }
  std::span<const std::byte> bytes() const;

  // Converts it in place, so only once. Most video becomes NV12, which the tracker turns into RGB
  // only where it looks.
  ImageView convert();

 private:
  ImageView convert_yuv();

  RawFormat format_ = {};
  std::vector<uint16_t> samples_;
  std::vector<uint8_t> chroma_;
  Image rgb_;
};

// Of packed RGB, grey or NV12. NV12 with an odd side has its chroma rows rounded up.
void to_rgb(const ImageView& frame, Image& image);

}  // namespace faf::io
