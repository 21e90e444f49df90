// An input's frames in any order, for tracking there and back. The latest ones wait in a temporary
// file, as no decoder runs backwards.
#pragma once

#include <deque>

#include "tools/io/descriptor.h"
#include "tools/track/job.h"

namespace faf::keys {

// False for a pipe, a stream or a camera.
bool can_be_read_again(const std::string& input);

std::invalid_argument key_past_the_end(size_t frame, size_t frames);

// How many cores a job's decoder may use.
inline int decoder_threads(const Options& options) {
  return options.threads == 0 ? usable_cores() : options.threads;
}

class FrameWindow {
 public:
  // Beyond this it reads frames again, if the input allows it.
  static constexpr size_t kMostBytes = size_t{1} << 30U;

  // The job's range is ignored. `opened` may be its frames from 0 on, still unread.
  FrameWindow(track::Job job, int threads, std::unique_ptr<io::Frames> opened = nullptr,
              size_t most_bytes = kMostBytes);

  // No earlier frame will be asked for.
  void keep_from(size_t frame);
  // Null past the end, and valid until the next call.
  const io::Frame* find(size_t frame);
  // The same for a key's frame. Throws past the end.
  const io::Frame& at(size_t frame);

  // Once a frame has been read.
  io::Frames& reader() const { return *reader_; }
  // Of the temporary file.
  size_t bytes_on_disk() const { return file_bytes_; }

 private:
  struct Extent {
    size_t offset, bytes;
  };
  struct Held {
    io::Frame frame;  // Without its pixels.
    Extent extent;
  };

  void open(size_t first);
  void advance();
  void hold(const io::Frame& frame);
  void drop_oldest();
  const io::Frame& load(const Held& held);

  track::Job job_;
  int threads_;
  size_t most_bytes_;
  std::unique_ptr<io::Frames> reader_;
  const io::Frame* latest_ = nullptr;  // Still the reader's.
  size_t next_ = 0, floor_ = 0;
  std::optional<size_t> total_;

  std::deque<Held> held_;  // Consecutive, up to the one before the latest.
  size_t most_held_ = SIZE_MAX;
  std::vector<Extent> free_;
  io::Descriptor file_;
  size_t file_bytes_ = 0;
  std::vector<uint8_t> pixels_;
  std::optional<io::Frame> loaded_;
};

}  // namespace faf::keys
