#include "tools/video/library.h"

#include "tools/video/libav_reader.h"
#include "tools/video/libav_writer.h"
#include "tools/video/tiff_reader.h"
#include "tools/video/webp_reader.h"

namespace faf::video {
namespace {

// FFmpeg reads only the first page of a TIFF file, and no animated WebP.
std::unique_ptr<Reader> open(const Source& source) {
  std::string head(12, '\0');
  if (source.bytes) source.bytes->read_all(0, std::as_writable_bytes(std::span(head)));
  if (is_tiff(head)) return open_tiff(source);
  return is_webp(head) ? open_webp(source) : open_with_libav(source);
}

}  // namespace
}  // namespace faf::video

extern "C" [[gnu::visibility("default")]] const faf::video::Library faftrack_video_library = {
    .open = faf::video::open, .record = faf::video::record_with_libav};
