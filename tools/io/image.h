// Decodes image files to RGB: JPEG with libjpeg-turbo, and the rest with stb_image.
#pragma once

#include <cstdint>
#include <filesystem>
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

// Reuses the image's memory. Throws std::runtime_error naming the file and the cause.
void read_image(const std::filesystem::path& path, Image& image);

// As PNG or JPEG, by the extension.
void write_image(const std::filesystem::path& path, const Image& image);

}  // namespace faf::io
