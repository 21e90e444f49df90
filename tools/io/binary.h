// Reads the few fields of image files that their decoders do not give us.
#pragma once

#include <cstdint>
#include <string_view>

namespace faf::io {

// Zero past the end.
inline size_t number_at(std::string_view bytes, size_t at, size_t length, bool big_endian) {
  size_t value = 0;
  for (size_t i = 0; i < length && at + length <= bytes.size(); ++i)
    value = value << 8U | static_cast<uint8_t>(bytes[big_endian ? at + i : at + length - 1 - i]);
  return value;
}

// The data of the first chunk of this type, or nothing. After the signature, each chunk is its
// length, its type, its data and a checksum.
inline std::string_view png_chunk(std::string_view file, std::string_view type) {
  for (size_t at = 8; at + 12 <= file.size(); at += 12 + number_at(file, at, 4, true)) {
    if (file.substr(at + 4, 4) == type) return file.substr(at + 8, number_at(file, at, 4, true));
  }
  return {};
}

}  // namespace faf::io
