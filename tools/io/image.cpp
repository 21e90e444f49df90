#include "tools/io/image.h"

#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <stdexcept>

// These need <cstdio> first, and this order.
#include <jpeglib.h>

#include <jerror.h>

#include "tools/io/file.h"
#include "tools/io/orientation.h"

namespace faf::io {
namespace {

[[noreturn]] void throw_jpeg_error(j_common_ptr decoder) {
  char message[JMSG_LENGTH_MAX];
  decoder->err->format_message(decoder, message);
  throw std::runtime_error(message);
}

// libjpeg only warns of missing or damaged data, and paints it grey. Only oddities that leave every
// pixel intact may pass.
void on_jpeg_message(j_common_ptr decoder, int level) {
  const int code = decoder->err->msg_code;
  const bool harmless =
      code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL;
  if (level < 0 && !harmless) throw_jpeg_error(decoder);
}

void decode_jpeg(const std::string& bytes, Image& image) {
  jpeg_error_mgr errors = {};
  jpeg_decompress_struct decoder = {};
  decoder.err = jpeg_std_error(&errors);
  errors.error_exit = throw_jpeg_error;
  errors.emit_message = on_jpeg_message;
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> guard(
      &decoder, jpeg_destroy_decompress);
  jpeg_create_decompress(&decoder);
  jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&decoder, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&decoder, TRUE);
  int orientation = 0;
  for (const auto* marker = decoder.marker_list; marker != nullptr && orientation == 0;
       marker = marker->next) {
    orientation =
        exif_orientation({reinterpret_cast<const char*>(marker->data), marker->data_length});
  }
  if (decoder.num_components == 4)
    throw std::runtime_error("CMYK is not supported; save it as RGB");
  image.resize(static_cast<int>(decoder.image_width), static_cast<int>(decoder.image_height));
  decoder.out_color_space = JCS_RGB;
  jpeg_start_decompress(&decoder);
  while (decoder.output_scanline < decoder.output_height) {
    JSAMPROW row = image.pixel(0, static_cast<int>(decoder.output_scanline));
    jpeg_read_scanlines(&decoder, &row, 1);
  }
  turn_upright(image, orientation);
}

// stb_image reads zeros past the end of a cut BMP or PNM without complaint. Through callbacks, its
// asking for more than there is can be seen.
struct Source {
  std::string_view rest;
  bool overrun = false;

  static int read(void* self, char* out, int wanted) {
    auto& source = *static_cast<Source*>(self);
    const size_t count = source.rest.copy(out, wanted);
    source.rest.remove_prefix(count);
    // A refill of its own 128-byte buffer may come up short; any other read needs every byte.
    source.overrun |= count == 0 || (static_cast<int>(count) < wanted && wanted != 128);
    return static_cast<int>(count);
  }
  static void skip(void* self, int count) {
    std::string_view& rest = static_cast<Source*>(self)->rest;
    rest.remove_prefix(std::min<size_t>(count, rest.size()));
  }
  static int at_end(void* self) {
    return static_cast<int>(static_cast<Source*>(self)->rest.empty());
  }
};

void decode_other(const std::string& bytes, Image& image) {
  const stbi_io_callbacks callbacks = {Source::read, Source::skip, Source::at_end};
  int width = 0;
  int height = 0;
  Source header = {bytes};
  if (stbi_info_from_callbacks(&callbacks, &header, &width, &height, nullptr) == 0) {
    throw std::runtime_error("not a JPEG, PNG, BMP or PNM image");
  }
  // stb_image would keep the low byte of each sample.
  header = {bytes};
  if (bytes.starts_with('P') && stbi_is_16_bit_from_callbacks(&callbacks, &header) != 0) {
    throw std::runtime_error("16-bit PNM is not supported; save it as PNG");
  }
  image.resize(width, std::abs(height));  // A top-down BMP states a negative height.
  Source source = {bytes};
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_callbacks(&callbacks, &source, &width, &height, nullptr, 3), stbi_image_free);
  if (source.overrun) throw std::runtime_error("the file is cut short");
  if (!pixels)
    throw std::runtime_error(std::string("the image is damaged: ") + stbi_failure_reason());
  std::copy_n(pixels.get(), image.rgb.size(), image.rgb.data());
}

}  // namespace

void Image::resize(int new_width, int new_height) {
  if (std::min(new_width, new_height) < 2 || std::max(new_width, new_height) > kMaxImageSide) {
    throw std::runtime_error("it is " + std::to_string(new_width) + " x " +
                             std::to_string(new_height) + " pixels, but a side must be from 2 to " +
                             std::to_string(kMaxImageSide));
  }
  width = new_width;
  height = new_height;
  rgb.resize(static_cast<size_t>(width) * height * 3);
}

void read_image(const std::filesystem::path& path, Image& image) {
  const std::string bytes = read_file(path);
  try {
    if (bytes.empty()) throw std::runtime_error("the file is empty");
    (bytes.starts_with("\xff\xd8") ? decode_jpeg : decode_other)(bytes, image);
  } catch (const std::runtime_error& error) {
    throw file_error(path, error.what());
  }
}

void write_image(const std::filesystem::path& path, const Image& image) {
  const int written =
      path.extension() == ".png"
          ? stbi_write_png(path.c_str(), image.width, image.height, 3, image.rgb.data(), 0)
          : stbi_write_jpg(path.c_str(), image.width, image.height, 3, image.rgb.data(), 90);
  if (written == 0) throw file_error(path, "cannot be written");
}

}  // namespace faf::io
