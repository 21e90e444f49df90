// The packets of a file, a pipe, an address or a camera.
#pragma once

#include <chrono>
#include <exception>

#include "tools/video/damage.h"
#include "tools/video/library.h"

namespace faf::video {

class Demuxer {
 public:
  // Reads as far as the first packet of video. Both arguments must outlive it.
  Demuxer(const Source& source, Damage& damage);

  // A packet of video() or sound(), or null at the end.
  Owned<AVPacket> read();
  // To a packet at or before this stamp of video().
  bool seek(int64_t stamp);

  AVFormatContext& format() const { return *format_; }
  AVStream& video() const { return *video_; }
  // Null if there is none, or if it is not wanted.
  AVStream* sound() const { return sound_; }
  // As opposed to those that FFmpeg makes up.
  bool has_timestamps() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Close {
    void operator()(AVFormatContext* format) const { avformat_close_input(&format); }
  };

  static int read_bytes(void* self, uint8_t* into, int count);
  static int64_t seek_bytes(void* self, int64_t offset, int whence);
  static int should_stop(void* self);

  void open();
  void probe();
  void choose_streams();
  Owned<AVPacket> read_any();
  void expect_video();
  void throw_if_stopped() const;
  bool is_cut_short() const;

  const Source& source_;
  Damage& damage_;
  int64_t offset_ = 0;
  std::exception_ptr read_error_;
  Clock::time_point deadline_ = Clock::time_point::max();
  bool silent_ = false;
  Owned<AVIOContext> bytes_;
  std::unique_ptr<AVFormatContext, Close> format_;
  AVStream* video_ = nullptr;
  AVStream* sound_ = nullptr;
  Owned<AVPacket> first_;
  struct {
    int64_t end = 0, dts = -1;
  } last_;  // Of the latest packet of video.
};

// Whether it is one of these, by the first of FFmpeg's names for it.
bool is_format(const AVFormatContext& format, std::initializer_list<std::string_view> names);

}  // namespace faf::video
