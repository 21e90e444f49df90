// Decodes image files to RGB: JPEG with libjpeg-turbo, and PNG and BMP with stb_image.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "faf/tracker.h"

namespace faf::io {

struct Image {
  int width = 0;
  int height = 0;
  std::vector<uint8_t> rgb;

  ImageView view() const { return {rgb.data(), width, height}; }
  uint8_t* pixel(int x, int y) { return &rgb[(static_cast<size_t>(y) * width + x) * 3]; }
  void resize(int new_width, int new_height);
};

// Throws std::runtime_error unless a frame may have this size.
void check_size(int width, int height);

// Reuses the image's memory. `upright` applies an EXIF orientation. Throws std::runtime_error.
void decode_image(std::string_view bytes, Image& image, bool upright = true);
// Its errors name the file.
void read_image(const std::filesystem::path& path, Image& image);

std::string encode_jpeg(const Image& image);

}  // namespace faf::io
