// Reads the log of an ffmpeg that was started with `-loglevel level+info` and the showinfo filter.
// Raw frames have no headers: the log alone tells their size and colours, and where damage lies.
#pragma once

#include <deque>

#include <optional>
#include <string>
#include <string_view>

#include "tools/io/raw_frame.h"

namespace faf::io {

// For ffmpeg's format filter. It picks the one that loses least. With 16-bit RGB on offer,
// a phone's 10-bit video would be stretched as a thermal camera's is.
inline constexpr const char* kRawFormats = "yuv420p|yuvj420p|rgb24|gray|gray16le";

class VideoLog {
 public:
  // In pieces of any length. Throws std::runtime_error for a frame that it cannot describe.
  void append(std::string_view text);

  // Of the next frame that has not been asked for.
  std::optional<RawFormat> take_format();
  bool has_frames() const { return frames_ > 0; }
  double frames_per_second() const { return frames_per_second_; }
  // ffmpeg plays text files too.
  bool is_text() const { return container_ == "tty"; }

  // ffmpeg patches or skips what it cannot read, and still succeeds.
  struct Damage {
    size_t frames_before;  // SIZE_MAX if it was seen while probing, at an unknown place.
    std::string cause;
  };
  const std::optional<Damage>& damage() const { return damage_; }
  const std::string& first_complaint() const { return first_complaint_; }

 private:
  void read_line(std::string_view line);
  void read_container(std::string_view name);
  void read_complaint(std::string_view text);
  void read_frame(std::string_view line);

  std::string unfinished_line_;
  std::string container_;
  bool decoding_ = false;
  size_t frames_ = 0;
  std::deque<RawFormat> formats_;
  double frames_per_second_ = 30;
  bool joining_ = false;  // A broadcast has no first frame yet.
  bool unended_jpegs_ = false;
  std::optional<Damage> damage_;
  std::string first_complaint_;
};

}  // namespace faf::io
