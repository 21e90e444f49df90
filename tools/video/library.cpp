#include "tools/video/library.h"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <stdexcept>

#include "tools/video/libav_reader.h"
#include "tools/video/libav_writer.h"
#include "tools/video/tiff_reader.h"
#include "tools/video/webp_reader.h"

namespace faf::video {
namespace {

std::string bytes_at(const Source& source, int64_t offset, size_t most) {
  std::string bytes(most, '\0');
  bytes.resize(source.bytes->read_all(offset, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

// libwebp reads an animation, which FFmpeg does not, but only the first of a series of files.
std::unique_ptr<Reader> open_webp_or_series(const Source& source) {
  constexpr size_t kFlags = 20;
  constexpr char kAnimation = 2;
  const std::string head = bytes_at(source, 0, kFlags + 1);
  const int64_t size = AV_RL32(&head[4]);
  const std::string after = bytes_at(source, 8 + size + size % 2, 12);
  const bool animated =
      head.size() > kFlags && head.substr(12, 4) == "VP8X" && (head[kFlags] & kAnimation) != 0;
  if (animated && is_webp(after))
    throw std::runtime_error("another WebP file follows its animation; give them one at a time");
  return animated || after.empty() ? open_webp(source) : open_with_libav(source);
}

// FFmpeg reads only the first page of a TIFF file.
std::unique_ptr<Reader> open(const Source& source) {
  const std::string head = source.bytes ? bytes_at(source, 0, 12) : "";
  if (is_tiff(head)) return open_tiff(source);
  return is_webp(head) ? open_webp_or_series(source) : open_with_libav(source);
}

}  // namespace
}  // namespace faf::video

extern "C" [[gnu::visibility("default")]] const faf::video::Library faftrack_video_library = {
    .open = faf::video::open, .record = faf::video::record_with_libav};
