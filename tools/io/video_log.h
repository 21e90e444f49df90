// Reads the log of an ffmpeg that was started with `-loglevel level+info` and the showinfo filter.
// Raw frames have no headers: the log alone tells their size and colours, and where damage lies.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "tools/io/raw_frame.h"

namespace faf::io {

// For ffmpeg's format filter. It picks the one that loses least.
inline constexpr const char* kRawFormats = "yuv420p|yuvj420p|rgb24|gray|rgb48le|gray16le";

class VideoLog {
 public:
  // In pieces of any length. Throws std::runtime_error for a frame that it cannot describe.
  void append(std::string_view text);

  // Of the next frame that has not been asked for.
  std::optional<RawFormat> take_format();
  double frames_per_second() const { return frames_per_second_; }
  // ffmpeg plays text files too.
  bool is_text() const { return container_ == "tty"; }

  // The container's reader skips what it cannot read, and ffmpeg still succeeds.
  struct Damage {
    size_t frames_before;  // SIZE_MAX if it was seen while probing, at an unknown place.
    std::string cause;
  };
  std::optional<Damage> damage() const;
  // The first one since the last frame, which is the cause of any that follow.
  const std::string& error() const { return error_; }

 private:
  void read_line(std::string_view line);
  void read_error(std::string_view source, std::string_view text);
  void read_frame(std::string_view line);

  std::string unfinished_line_;
  std::string container_;
  bool decoding_ = false;
  size_t frames_ = 0;
  std::deque<RawFormat> formats_;
  double frames_per_second_ = 30;
  std::map<std::string, Damage, std::less<>> first_errors_;  // By their source.
  std::string error_;
  size_t error_frame_ = 0;
};

}  // namespace faf::io
