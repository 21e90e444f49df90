#include "tools/io/palette.h"

#include "tools/io/binary.h"

namespace faf::io {
namespace {

constexpr size_t kColours = 256;

// Adds zeros at `end`, and as many to the four-byte number at `field`.
std::string lengthened(std::string_view file, size_t end, size_t count, size_t field,
                       bool big_endian) {
  std::string longer = std::string(file).insert(end, count, '\0');
  const size_t value = number_at(file, field, 4, big_endian) + count;
  for (size_t i = 0; i < 4; ++i)
    longer[field + (big_endian ? 3 - i : i)] = static_cast<char>(value >> 8 * i);
  return longer;
}

}  // namespace

std::optional<std::string> with_whole_palette(std::string_view file) {
  if (!file.starts_with("BM")) {
    const std::string_view palette = png_chunk(file, "PLTE");
    if (palette.empty() || palette.size() >= 3 * kColours) return std::nullopt;
    const size_t start = palette.data() - file.data();
    return lengthened(file, start + palette.size(), 3 * kColours - palette.size(), start - 8, true);
  }
  constexpr size_t kPixelsField = 10;
  constexpr size_t kFileHeader = 14;
  const size_t pixels = number_at(file, kPixelsField, 4, false);
  const size_t header = number_at(file, kFileHeader, 4, false);
  // OS/2's header is 12 bytes, which stb_image counts twice.
  const bool os2 = header == 12;
  const size_t bits = number_at(file, os2 ? 24 : 28, 2, false);
  const size_t wanted = kFileHeader + header + (os2 ? header + 3 * kColours : 4 * kColours);
  if (bits > 8 || pixels <= kFileHeader + header || pixels >= wanted || pixels > file.size())
    return std::nullopt;
  return lengthened(file, pixels, wanted - pixels, kPixelsField, false);
}

}  // namespace faf::io
