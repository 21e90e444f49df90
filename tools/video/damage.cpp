#include "tools/video/damage.h"

#include <cstdio>
#include <utility>

#include "tools/video/demuxer.h"

namespace faf::video {
namespace {

// A video that was cut without being encoded again refers to missing frames for about so long.
constexpr size_t kOpeningFrames = 16;

std::string text_of(const char* pattern, va_list values) {
  char text[200];
  std::vsnprintf(text, sizeof text, pattern, values);
  const std::string_view line = text;
  return std::string(line.substr(0, line.find('\n')));
}

template <class Context>
void forward(void* sender, int level, const char* pattern, va_list values) {
  const auto& context = *static_cast<const Context*>(sender);
  if (context.opaque != nullptr)
    static_cast<Damage*>(context.opaque)->hear(context, level, pattern, values);
}

void on_event(void* sender, int level, const char* pattern, va_list values) {
  if (sender == nullptr || level > AV_LOG_INFO) return;
  const AVClass* const kind = *static_cast<const AVClass**>(sender);
  if (kind == avformat_get_class()) forward<AVFormatContext>(sender, level, pattern, values);
  if (kind == avcodec_get_class()) forward<AVCodecContext>(sender, level, pattern, values);
}

}  // namespace

void take_over_log() {
  static std::once_flag once;
  std::call_once(once, [] { av_log_set_callback(on_event); });
}

void Damage::watch(AVFormatContext& demuxer) {
  demuxer.opaque = this;
  broadcast_ = is_format(
      demuxer, {"mpegts", "mpeg", "rtsp", "rtp", "sdp", "hls", "h264", "hevc", "live_flv"});
}

void Damage::watch(AVCodecContext& decoder) { decoder.opaque = this; }

void Damage::note(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  if (!cause_) cause_ = cause;
}

void Damage::note_packet(const AVPacket& packet) {
  if ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0) note("a packet is incomplete");
  if (packet.pos < 0 || packet.pos + packet.size > place_ahead_) note_end();
}

void Damage::note_end() {
  if (const auto cause = std::exchange(cause_ahead_, std::nullopt)) note(*cause);
}

void Damage::start_over() {
  const std::scoped_lock lock(mutex_);
  cause_ = cause_ahead_ = std::nullopt;
  frames_ = 0;
}

void Damage::note_frame(const AVFrame& frame) {
  {
    const std::scoped_lock lock(mutex_);
    // A broadcast may be joined between two key frames, with errors until the next.
    if (frames_++ == 0 && broadcast_) cause_.reset();
  }
  if (frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0)
    note("the decoder had to patch a frame");
}

std::optional<std::string> Damage::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(cause_, std::nullopt);
}

void Damage::hear(const AVFormatContext& demuxer, int level, const char* pattern, va_list values) {
  const int worst_harmless =
      is_format(demuxer, {"rtsp", "rtp", "sdp"}) ? AV_LOG_INFO : AV_LOG_WARNING;
  // No multipart stream has a proper end.
  const bool usual = is_format(demuxer, {"mpjpeg"}) && avio_feof(demuxer.pb) != 0;
  if (level >= worst_harmless || usual || cause_ahead_) return;
  cause_ahead_ = text_of(pattern, values);
  place_ahead_ = demuxer.pb == nullptr ? -1 : avio_tell(demuxer.pb);
}

void Damage::hear(const AVCodecContext& decoder, int level, const char* pattern, va_list values) {
  const bool h264 = decoder.codec_id == AV_CODEC_ID_H264;
  // Before FFmpeg 6.1, H.264's threads lose a patched frame's flag. No other event has this level.
  if (h264 && level == AV_LOG_INFO) return note(text_of(pattern, values));
  // Motion JPEG's damage has error codes. Its events are also of a camera's odd metadata.
  if (level > AV_LOG_ERROR || decoder.codec_id == AV_CODEC_ID_MJPEG) return;
  {
    // H.264 flags what it patches, so errors that come without that from the start are harmless.
    const std::scoped_lock lock(mutex_);
    if (h264 && frames_ < kOpeningFrames) habits_.insert(pattern);
    if (habits_.contains(pattern)) return;
  }
  note(text_of(pattern, values));
}

}  // namespace faf::video
