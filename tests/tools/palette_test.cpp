#include <doctest/doctest.h>

#include "tools/io/image.h"

namespace faf::io {
namespace {

using namespace std::string_literals;

// Two rows with the indices 0 and 200, and a palette of the one colour 1, 2, 3.
const std::string kPng =
    "\x89PNG\r\n\x1a\n"
    "\0\0\0\x0dIHDR\0\0\0\2\0\0\0\2\x08\3\0\0\0\0\0\0\0"
    "\0\0\0\3PLTE\1\2\3\0\0\0\0"
    "\0\0\0\x11IDAT\x78\1\1\6\0\xf9\xff\0\0\xc8\0\0\xc8\0\0\0\0\0\0\0\0"
    "\0\0\0\0IEND\0\0\0\0"s;
const std::string kBmp =
    "BM\0\0\0\0\0\0\0\0\x3a\0\0\0"
    "\x28\0\0\0\2\0\0\0\2\0\0\0\1\0\x08\0"s +
    std::string(24, '\0') + "\3\2\1\0\0\xc8\0\0\0\xc8\0\0"s;
const std::string kOs2Bmp =
    "BM\0\0\0\0\0\0\0\0\x1d\0\0\0"
    "\x0c\0\0\0\2\0\2\0\1\0\x08\0\3\2\1\0\xc8\0\0\0\xc8\0\0"s;

TEST_CASE("a pixel past its palette is black") {
  for (const std::string& file : {kPng, kBmp, kOs2Bmp}) {
    Image image;
    decode_image(file, image);
    CHECK(image.rgb == std::vector<uint8_t>{1, 2, 3, 0, 0, 0, 1, 2, 3, 0, 0, 0});
  }
}

}  // namespace
}  // namespace faf::io
