// Every frame of a video, in order, from the ffmpeg program.
#pragma once

#include <optional>
#include <string>

#include "tools/io/descriptor.h"
#include "tools/io/frames.h"
#include "tools/io/process.h"
#include "tools/io/video_log.h"

namespace faf::io {

// Such as rtsp://camera/live, as opposed to a file's name.
bool is_address(const std::string& input);

class VideoDecoder {
 public:
  // From a file, a stream's address, or "-" for standard input.
  VideoDecoder(const std::string& input, const Reading& reading, int threads);

  // False at the end. Throws std::runtime_error for damage, or a change of size.
  bool read(RawFrame& frame);
  // Ends a read() that waits on another thread.
  void stop() const { ffmpeg_->kill(); }

  size_t frames_read() const { return frames_; }
  double frames_per_second() const { return log_.frames_per_second(); }

 private:
  bool drain_log();
  bool wait_for_pixels();

  void check_end(bool whole_frames);
  std::runtime_error damaged(const std::string& cause) const;

  bool accept_damage_, cut_short_;
  Descriptor pixels_, messages_;
  std::optional<Process> ffmpeg_;
  VideoLog log_;
  size_t frames_ = 0;
  ImageView first_ = {};
};

}  // namespace faf::io
