// From a decoder's picture to what a tracker takes.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/io/image.h"
#include "tools/video/library.h"

namespace faf::io {

class RawFrame {
 public:
  // Valid until the next call. Most video becomes NV12, whose luma stays where the decoder left it,
  // and which the tracker turns into RGB only where it looks.
  ImageView convert(video::Picture picture);

 private:
  ImageView convert_yuv();
  ImageView convert_deep();

  video::Picture picture_;
  std::vector<uint8_t> luma_, chroma_;
  std::vector<uint16_t> deep_;
  Image rgb_;
};

// Of RGB, grey or NV12. NV12 with an odd side has its chroma rounded up.
void to_rgb(const ImageView& frame, Image& image);

// From the first byte of a plane's first row to the last of its last.
size_t plane_bytes(const video::Picture& picture, size_t plane);

}  // namespace faf::io
