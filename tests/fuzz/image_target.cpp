// Image files: the code around the decoders, EXIF orientation, and the reduction of 16 bits.
#include <stb/stb_image.h>
#include <zlib.h>

#include <algorithm>

#include "tests/fuzz/target.h"
#include "tools/io/image.h"

namespace faf::fuzz {
namespace {

using namespace std::string_literals;

constexpr int kWidth = 6;
constexpr int kHeight = 4;

std::string big_endian(size_t value, size_t length = 4) {
  std::string bytes(length, '\0');
  for (; length > 0; value >>= 8U) bytes[--length] = static_cast<char>(value);
  return bytes;
}

std::string little_endian(std::initializer_list<size_t> words) {
  std::string bytes;
  for (const size_t word : words) {
    const std::string reversed = big_endian(word);
    bytes.append(reversed.rbegin(), reversed.rend());
  }
  return bytes;
}

std::string ramp(size_t length) {
  std::string bytes;
  while (bytes.size() < length) bytes += static_cast<char>(bytes.size());
  return bytes;
}

std::string exif(char orientation) {
  return "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation + "\0\0\0\0\0\0"s;
}

std::string jpeg() {
  io::Image image;
  image.resize(kWidth, kHeight);
  std::ranges::copy(ramp(image.rgb.size()), image.rgb.begin());
  const std::string segment = "Exif\0\0"s + exif(6);
  return io::encode_jpeg(image).insert(2, "\xff\xe1" + big_endian(segment.size() + 2, 2) + segment);
}

// stb_image reads no checksums.
std::string chunk(const char* type, const std::string& data) {
  return big_endian(data.size()) + type + data + big_endian(0);
}

std::string png(char bits, char colour_type, int pixel_bytes, const std::string& chunks) {
  std::string rows;
  for (int y = 0; y < kHeight; ++y) rows += '\0' + ramp(kWidth * pixel_bytes);
  std::string packed(compressBound(rows.size()), '\0');
  uLongf length = packed.size();
  compress2(reinterpret_cast<Bytef*>(packed.data()), &length,
            reinterpret_cast<const Bytef*>(rows.data()), rows.size(), Z_NO_COMPRESSION);
  return "\x89PNG\r\n\x1a\n" +
         chunk("IHDR", big_endian(kWidth) + big_endian(kHeight) + bits + colour_type + "\0\0\0"s) +
         chunks + chunk("IDAT", packed.substr(0, length)) + chunk("IEND", "");
}

std::vector<std::string> seeds() {
  constexpr size_t kPixels = kWidth * kHeight;
  return {jpeg(),
          png(8, 2, 3, chunk("eXIf", exif(7))),
          png(8, 3, 1, chunk("PLTE", ramp(24)) + chunk("tRNS", ramp(2))),
          png(16, 0, 2, chunk("tRNS", ramp(2))),
          png(16, 6, 8, chunk("eXIf", exif(3))),
          jpeg().erase(jpeg().size() - 2),
          "P1 2 2 0110",
          "P2 2 2 15 0 5 # note\n10 15",
          "P3 2 2 1023 0 1 2 3 4 5 6 7 8 9 10 1023",
          "P4 6 4\n" + ramp(kHeight),
          "P5 6 4 31\n" + ramp(kPixels),
          "P6 6 4 255\n" + ramp(3 * kPixels),
          "P5\n# note\n6 4\n65535\n" + ramp(2 * kPixels),
          "BM" + little_endian({0, 0, 54, 40, kWidth, kHeight, 0x200001, 0, 0, 0, 0, 0, 0}) +
              ramp(4 * kPixels)};
}

std::optional<io::Image> decode(const std::string& bytes, bool upright) {
  return attempt<std::runtime_error>([&] {
    io::Image image;
    io::decode_image(bytes, image, upright);
    return image;
  });
}

size_t sum_of(const io::Image& image) {
  size_t sum = 0;
  for (const uint8_t value : image.rgb) sum += value;
  return sum;
}

// A large frame within the limit may take seconds, which would stall the search.
bool is_large(const std::string& bytes) {
  int width = 0;
  int height = 0;
  stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()),
                        static_cast<int>(bytes.size()), &width, &height, nullptr);
  const int64_t across = width;
  const int64_t down = std::abs(int64_t{height});
  return std::max(across, down) <= kMaxImageSide && across * down > 1000000;
}

bool run(const std::string& input) {
  if (is_large(input)) return false;
  const std::optional<io::Image> stored = decode(input, false);
  if (!stored) return false;
  io::check_size(stored->width, stored->height);
  require(stored->rgb.size() == size_t{3} * stored->width * stored->height, "all pixels are there");
  const std::optional<io::Image> upright = decode(input, true);
  require(upright && std::minmax(upright->width, upright->height) ==
                         std::minmax(stored->width, stored->height),
          "turning keeps the sides");
  require(sum_of(*upright) == sum_of(*stored), "turning only moves pixels");
  return true;
}

const bool kAdded = add_target("image", {seeds, run, 4000});

}  // namespace
}  // namespace faf::fuzz
