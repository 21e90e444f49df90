#include "tools/io/video_stack.h"

#include <unistd.h>

#include "tools/io/file.h"
#include "tools/io/raw_frame.h"

namespace faf::io {
namespace {

void check(bool done) {
  if (!done) throw system_file_error("the frames for --reverse, in $TMPDIR or /var/tmp");
}

}  // namespace

void FrameStack::push(Decoded frame) {
  video::Picture& picture = frame.picture;
  for (size_t plane = 0; plane < picture.planes.size(); ++plane) {
    const auto bytes = std::as_bytes(std::span(picture.planes[plane], plane_bytes(picture, plane)));
    check(write_fully(file_.get(), bytes) == bytes.size());
    size_ += std::ssize(bytes);
  }
  picture.owner.reset();
  frames_.push_back(std::move(frame));
}

Decoded FrameStack::pop() {
  Decoded frame = std::move(frames_.back());
  frames_.pop_back();
  video::Picture& picture = frame.picture;
  const size_t count = plane_bytes(picture, 0) + plane_bytes(picture, 1) + plane_bytes(picture, 2);
  const std::shared_ptr<uint8_t[]> bytes = std::make_unique_for_overwrite<uint8_t[]>(count);
  size_ -= static_cast<int64_t>(count);
  lseek(file_.get(), size_, SEEK_SET);
  check(read_fully(file_.get(), std::as_writable_bytes(std::span(bytes.get(), count))) == count);
  for (size_t plane = 0, at = 0; plane < picture.planes.size(); at += plane_bytes(picture, plane++))
    picture.planes[plane] = bytes.get() + at;
  picture.owner = bytes;
  return frame;
}

}  // namespace faf::io
