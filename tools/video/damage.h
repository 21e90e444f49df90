// Where a demuxer and a decoder say that their input was damaged.
//
// Flags and error codes tell most of it. But Matroska's demuxer skips a broken cluster, RTP's a
// lost packet, and most decoders a broken slice, with no sign other than an event in FFmpeg's log.
// So an event's sender and level count too. Its words only ever serve as the cause.
#pragma once

#include <cstdarg>
#include <mutex>
#include <optional>
#include <set>

#include "tools/video/libav.h"

namespace faf::video {

// From then on FFmpeg prints nothing.
void take_over_log();

// It must outlive what it watches.
class Damage {
 public:
  void watch(AVFormatContext& demuxer);
  // Before it is opened.
  void watch(AVCodecContext& decoder);

  void note(const std::string& cause);
  void note_packet(const AVPacket& packet);
  void note_frame(const AVFrame& frame);
  void note_end();
  // After a seek, which is like opening a video that was cut there.
  void start_over();
  std::optional<std::string> take();

  void hear(const AVFormatContext& demuxer, int level, const char* pattern, va_list values);
  // From any thread.
  void hear(const AVCodecContext& decoder, int level, const char* pattern, va_list values);

 private:
  std::mutex mutex_;
  std::optional<std::string> cause_;
  // The demuxer reads ahead of the packets that it gives.
  std::optional<std::string> cause_ahead_;
  int64_t place_ahead_ = 0;
  size_t frames_ = 0;
  bool broadcast_ = false;
  std::set<const char*> habits_;  // The patterns of the decoder's harmless errors.
};

}  // namespace faf::video
