#include "tools/io/orientation.h"

#include <algorithm>

#include "tools/io/binary.h"

namespace faf::io {

namespace {

constexpr std::string_view kExifSignature("Exif\0\0", 6);

int tiff_orientation(std::string_view tiff) {
  constexpr size_t kOrientationTag = 0x112;
  constexpr size_t kEntryBytes = 12;
  const auto number = [&](size_t at, size_t length) {
    return number_at(tiff, at, length, tiff.starts_with("MM"));
  };
  const size_t directory = number(4, 4);
  for (size_t entry = 0; entry < number(directory, 2); ++entry) {
    const size_t at = directory + 2 + entry * kEntryBytes;
    if (number(at, 2) == kOrientationTag && number(at + 8, 2) <= 8)
      return static_cast<int>(number(at + 8, 2));
  }
  return 0;
}

}  // namespace

int jpeg_orientation(std::string_view app1_segment) {
  return app1_segment.starts_with(kExifSignature) ? exif_orientation(app1_segment) : 0;
}

int exif_orientation(std::string_view block) {
  return tiff_orientation(
      block.substr(block.starts_with(kExifSignature) ? kExifSignature.size() : 0));
}

int png_orientation(std::string_view file) { return tiff_orientation(png_chunk(file, "eXIf")); }

void turn_upright(Image& image, int orientation) {
  if (orientation <= 1) return;
  const bool transposed = orientation >= 5;
  const bool mirror_x = transposed ? orientation >= 7 : orientation <= 3;
  const bool mirror_y = transposed ? orientation == 6 || orientation == 7 : orientation >= 3;
  Image stored = std::move(image);
  image = {};
  image.resize(transposed ? stored.height : stored.width,
               transposed ? stored.width : stored.height);
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const int column = transposed ? y : x;
      const int row = transposed ? x : y;
      std::copy_n(stored.pixel(mirror_x ? stored.width - 1 - column : column,
                               mirror_y ? stored.height - 1 - row : row),
                  3, image.pixel(x, y));
    }
  }
}

}  // namespace faf::io
