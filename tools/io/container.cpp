#include "tools/io/container.h"

#include <endian.h>

#include <cstdint>

namespace faf::io {

bool needs_seeking(std::string_view head) {
  return head.find("ftyp") == 4 && head.find("mdat") < head.find("moov");
}

// Both are a row of chunks, each of which starts with its length and its type, in either order.
bool is_cut_short(std::istream& file) {
  const auto size = static_cast<uint64_t>(file.seekg(0, std::ios::end).tellg());
  struct {
    uint32_t first, second;
    uint64_t long_length;
  } head = {};
  for (uint64_t at = 0; file.seekg(static_cast<std::streamoff>(at))
                            .read(reinterpret_cast<char*>(&head), sizeof head);) {
    const std::string_view text(reinterpret_cast<const char*>(&head), sizeof head);
    const bool riff = text.starts_with("RIFF");
    uint64_t length = riff ? uint64_t{le32toh(head.second)} + 8 : be32toh(head.first);
    if (length == 1) length = be64toh(head.long_length);
    // A writer that cannot seek leaves the length at zero, or at its largest.
    if (length < 8 || (riff && head.second == UINT32_MAX)) return false;
    if (length > size - at) return riff || text.substr(4, 4) == "mdat";
    at += length;
  }
  return false;
}

}  // namespace faf::io
