#include "tools/io/digest.h"

#include <zlib.h>

#include <algorithm>

#include "tools/io/file.h"

namespace faf::io {

uint32_t checksum(std::string_view text, uint32_t before) {
  if (text.empty()) return before;  // zlib takes a null pointer for a request to start anew.
  return crc32_z(before, reinterpret_cast<const Bytef*>(text.data()), text.size());
}

uint32_t digest_of(const std::filesystem::path& file, uintmax_t bytes, uint32_t before) {
  constexpr uintmax_t kPiece = uintmax_t{1} << 20U;
  const uintmax_t stride = std::max(kPiece, bytes / (kMaxDigestedBytes / kPiece));
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw system_file_error(file);
  std::string piece;
  for (uintmax_t at = 0; at < bytes; at += stride) {
    piece.resize(std::min(kPiece, bytes - at));
    if (!stream.seekg(static_cast<std::streamoff>(at)).read(piece.data(), std::ssize(piece)))
      throw file_error(file, "its first {} bytes cannot be read", bytes);
    before = checksum(piece, before);
  }
  return before;
}

}  // namespace faf::io
