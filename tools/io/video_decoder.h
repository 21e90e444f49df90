// A video's frames and their numbers. Its errors do not name the input.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "tools/io/frames.h"
#include "tools/video/library.h"

namespace faf::io {

class VideoDecoder {
 public:
  // Decodes frame 0. Any call gives up with an error soon after `cancelled` returns true.
  VideoDecoder(const std::string& input, const Reading& reading, int threads,
               std::function<bool()> cancelled);

  // To the next frame. False at the end. Throws std::runtime_error for damage.
  bool advance();
  // In a file. The index must reach the frame.
  void go_to(size_t frame, const video::Index& index);

  // These are of the current frame. The picture must be as large as frame 0's.
  size_t number() const { return number_; }
  video::Picture picture();
  video::Reader& reader() { return *reader_; }

  const video::Description& description() const { return description_; }
  double frames_per_second() const;
  bool is_file() const { return source_.kind == video::Source::Kind::kFile; }
  // A camera, or a stream that states neither a length nor a size. A size alone gives 0 seconds.
  bool is_endless() const { return !source_.bytes && !description_.seconds; }

  // On a file's frame 0, as Reader::list_frames.
  std::optional<video::Index> list_frames(size_t frame, double time) const;
  // On a file's frame 0: goes through all of it.
  video::Index count_frames();

 private:
  using Clock = std::chrono::steady_clock;

  void open();
  bool advance_live();
  void reconnect(std::string cause);

  video::Source source_;
  std::unique_ptr<video::Reader> reader_;
  video::Description description_;
  ImageView first_ = {};
  size_t number_ = 0;
  bool adrift_ = false;  // The reader stands at no frame.

  // Of a live input's latest frame.
  Clock::time_point arrival_;
  double time_ = 0;
};

}  // namespace faf::io
