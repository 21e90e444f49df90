// Telling whether text or a file is still the same. These guard against mistakes, not forgery.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace faf::io {

// zlib's CRC-32, which may carry on from that of the text before.
uint32_t checksum(std::string_view text, uint32_t before = 0);

// Of a longer file, digest_of reads only so many bytes, in pieces from all over it.
inline constexpr uintmax_t kMaxDigestedBytes = uintmax_t{256} << 20U;
// The checksum of a file's first `bytes`. Throws if they cannot be read.
uint32_t digest_of(const std::filesystem::path& file, uintmax_t bytes, uint32_t before = 0);

}  // namespace faf::io
