// Owners of FFmpeg's objects, and its error codes as exceptions.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavfilter/avfilter.h>
#include <libavformat/avformat.h>
}

#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

namespace faf::video {

struct Free {
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFilterGraph* graph) const { avfilter_graph_free(&graph); }
  void operator()(AVIOContext* stream) const {
    av_freep(static_cast<void*>(&stream->buffer));
    avio_context_free(&stream);
  }
};

template <class Object>
using Owned = std::unique_ptr<Object, Free>;

template <class Object>
Owned<Object> own(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return Owned<Object>(object);
}

inline std::string error_text(int code) {
  char text[AV_ERROR_MAX_STRING_SIZE];
  return av_make_error_string(text, sizeof text, code);
}

inline int check(int code) {
  if (code < 0) throw std::runtime_error(error_text(code));
  return code;
}

inline std::optional<int64_t> microseconds(int64_t stamp, const AVStream& stream) {
  if (stamp == AV_NOPTS_VALUE) return std::nullopt;
  return av_rescale_q(stamp, stream.time_base, {1, AV_TIME_BASE});
}

inline double to_seconds(int64_t microseconds) {
  return static_cast<double>(microseconds) / AV_TIME_BASE;
}

// FFmpeg passes over the options that a codec or a format does not have.
class Dictionary {
 public:
  Dictionary(std::initializer_list<std::pair<const char*, const char*>> entries) {
    for (const auto& [name, value] : entries) av_dict_set(&entries_, name, value, 0);
  }
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;
  ~Dictionary() { av_dict_free(&entries_); }

  AVDictionary** get() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

}  // namespace faf::video
