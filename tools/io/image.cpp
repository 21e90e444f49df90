#include "tools/io/image.h"

#include <stb/stb_image.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <stdexcept>

// These need <cstdio> first, and this order.
#include <jpeglib.h>

#include <jerror.h>

#include "tools/io/deep_samples.h"
#include "tools/io/file.h"
#include "tools/io/orientation.h"
#include "tools/io/palette.h"
#include "tools/io/pnm.h"
#include "tools/io/video_still.h"
#include "tools/video/sides.h"

namespace faf::io {
namespace {

// A decoder's client data says whether it has run past the end of the file.
[[noreturn]] void throw_jpeg_error(j_common_ptr decoder) {
  if (decoder->client_data != nullptr && *static_cast<bool*>(decoder->client_data))
    throw std::runtime_error("the file is cut short");
  char message[JMSG_LENGTH_MAX];
  decoder->err->format_message(decoder, message);
  throw std::runtime_error(message);
}

// libjpeg only warns of missing or damaged data, and paints it grey. Only oddities that leave every
// pixel intact may pass. Pixels that the file ends before get a warning of their own.
void on_jpeg_message(j_common_ptr common, int level) {
  if (level >= 0) return;
  const auto& decoder = *reinterpret_cast<j_decompress_ptr>(common);
  const int code = common->err->msg_code;
  if (code == JWRN_JPEG_EOF) {
    *static_cast<bool*>(common->client_data) = true;
  } else if (code == JWRN_EXTRANEOUS_DATA) {
    // Bytes left over at a restart marker show that those before them were misread.
    if (decoder.input_scan_number > 0 && decoder.restart_interval > 0)
      throw std::runtime_error("the image is damaged: it has stray bytes before a restart marker");
  } else if (code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL) {
    throw_jpeg_error(common);
  }
}

// A file that is cut between two scans gets no other warning, nor does any cut arithmetic code.
bool has_every_scan(const jpeg_decompress_struct& decoder) {
  for (int component = 0; component < decoder.num_components; ++component) {
    if (decoder.comp_info[component].quant_table == nullptr) return false;
    if (decoder.progressive_mode != 0 &&
        std::ranges::count(decoder.coef_bits[component], 0) != DCTSIZE2)
      return false;
  }
  return decoder.arith_code == 0;
}

// libjpeg tells of a few stray bytes only when it next has to look for a marker. It is given an end
// marker of ours, as cameras pad the space before theirs.
void report_stray_bytes(jpeg_decompress_struct& decoder) {
  static constexpr JOCTET kEnd[] = {0xff, JPEG_EOI};
  decoder.unread_marker = 0;
  decoder.src->next_input_byte = kEnd;
  decoder.src->bytes_in_buffer = sizeof kEnd;
  jpeg_finish_decompress(&decoder);
}

// Returns the orientation, as does decode_other.
int decode_jpeg(std::string_view bytes, Image& image) {
  jpeg_error_mgr errors = {};
  jpeg_decompress_struct decoder = {};
  decoder.err = jpeg_std_error(&errors);
  errors.error_exit = throw_jpeg_error;
  errors.emit_message = on_jpeg_message;
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> guard(
      &decoder, jpeg_destroy_decompress);
  jpeg_create_decompress(&decoder);
  bool lacks_end = false;
  decoder.client_data = &lacks_end;
  jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&decoder, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&decoder, TRUE);
  int orientation = 0;
  for (const auto* marker = decoder.marker_list; marker != nullptr && orientation == 0;
       marker = marker->next) {
    orientation =
        jpeg_orientation({reinterpret_cast<const char*>(marker->data), marker->data_length});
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
  if (lacks_end && !has_every_scan(decoder)) throw std::runtime_error("the file is cut short");
  report_stray_bytes(decoder);
  return orientation;
}

// stb_image reads zeros past the end of a cut BMP without complaint. Through callbacks, its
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

constexpr stbi_io_callbacks kCallbacks = {Source::read, Source::skip, Source::at_end};

template <class Sample>
using Samples = std::unique_ptr<Sample, void (*)(void*)>;

// Without a count of channels, it is set to the file's own.
template <class Sample>
Samples<Sample> load(std::string_view bytes,
                     Sample* (*loader)(const stbi_io_callbacks*, void*, int*, int*, int*, int),
                     int& channels) {
  Source source = {bytes};
  int size[2];
  Samples<Sample> samples(loader(&kCallbacks, &source, size, size + 1, &channels, channels),
                          stbi_image_free);
  if (source.overrun) throw std::runtime_error("the file is cut short");
  if (!samples)
    throw std::runtime_error(std::string("the image is damaged: ") + stbi_failure_reason());
  return samples;
}

int decode_other(std::string_view bytes, Image& image) {
  const bool png = bytes.starts_with("\x89PNG");
  int width = 0;
  int height = 0;
  Source header = {bytes};
  if (!(png || bytes.starts_with("BM")) ||
      stbi_info_from_callbacks(&kCallbacks, &header, &width, &height, nullptr) == 0) {
    throw std::runtime_error("not a JPEG, PNG, BMP, PNM, TIFF or WebP image");
  }
  // A top-down BMP states a negative height.
  image.resize(width, height < -kMaxImageSide ? height : std::abs(height));
  header = {bytes};
  if (stbi_is_16_bit_from_callbacks(&kCallbacks, &header) == 0) {
    int channels = 3;
    const std::optional<std::string> padded = with_whole_palette(bytes);
    std::copy_n(load(padded ? *padded : bytes, stbi_load_from_callbacks, channels).get(),
                image.rgb.size(), image.rgb.data());
  } else {
    int channels = 0;
    const Samples<uint16_t> loaded = load(bytes, stbi_load_16_from_callbacks, channels);
    reduce_depth({loaded.get(), image.rgb.size() / 3 * channels}, image);
  }
  return png ? png_orientation(bytes) : 0;
}

}  // namespace

void check_size(int width, int height) { video::check_sides(width, height); }

void Image::resize(int new_width, int new_height) {
  check_size(new_width, new_height);
  width = new_width;
  height = new_height;
  rgb.resize(static_cast<size_t>(width) * height * 3);
}

void decode_image(std::string_view bytes, Image& image, bool upright) {
  if (bytes.empty()) throw std::runtime_error("the file is empty");
  if (is_pnm(bytes)) return decode_pnm(bytes, image);
  if (needs_video_plugin(bytes)) return decode_with_video_plugin(bytes, image, upright);
  const int orientation =
      (bytes.starts_with("\xff\xd8") ? decode_jpeg : decode_other)(bytes, image);
  if (upright) turn_upright(image, orientation);
}

void read_image(const std::filesystem::path& path, Image& image) {
  naming(path, [&] { decode_image(read_file(path), image); });
}

std::string encode_jpeg(const Image& image) {
  jpeg_error_mgr errors = {};
  jpeg_compress_struct encoder = {};
  encoder.err = jpeg_std_error(&errors);
  errors.error_exit = throw_jpeg_error;
  const std::unique_ptr<jpeg_compress_struct, void (*)(j_compress_ptr)> guard(
      &encoder, jpeg_destroy_compress);
  jpeg_create_compress(&encoder);
  unsigned char* bytes = nullptr;
  unsigned long count = 0;
  jpeg_mem_dest(&encoder, &bytes, &count);
  encoder.image_width = image.width;
  encoder.image_height = image.height;
  encoder.input_components = 3;
  encoder.in_color_space = JCS_RGB;
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, 90, TRUE);
  jpeg_start_compress(&encoder, TRUE);
  for (size_t y = 0; y < encoder.image_height; ++y) {
    auto* row = const_cast<JSAMPROW>(&image.rgb[y * image.width * 3]);
    jpeg_write_scanlines(&encoder, &row, 1);
  }
  jpeg_finish_compress(&encoder);
  const Samples<unsigned char> owner(bytes, std::free);
  return {bytes, bytes + count};
}

}  // namespace faf::io
