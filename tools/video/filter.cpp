#include "tools/video/filter.h"

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/pixdesc.h>
}

#include "kernels/core/format.h"

namespace faf::video {
namespace {

std::string picture_source(const AVFrame& frame) {
  std::string source =
      faf::format("buffer@in=video_size={}x{}:pix_fmt={}:pixel_aspect={}/{}", frame.width,
                  frame.height, av_get_pix_fmt_name(static_cast<AVPixelFormat>(frame.format)),
                  frame.sample_aspect_ratio.num, std::max(frame.sample_aspect_ratio.den, 1));
  if constexpr (LIBAVFILTER_VERSION_MAJOR >= 10) {  // FFmpeg 7 negotiates these too.
    source += faf::format(":colorspace={}:range={}", static_cast<int>(frame.colorspace),
                          static_cast<int>(frame.color_range));
  }
  return source;
}

std::string sound_source(AVFrame& frame) {
  if (frame.ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
    av_channel_layout_default(&frame.ch_layout, frame.ch_layout.nb_channels);
  char layout[256];
  check(av_channel_layout_describe(&frame.ch_layout, layout, sizeof layout));
  return faf::format("abuffer@in=sample_rate={}:sample_fmt={}:channel_layout='{}'",
                     frame.sample_rate,
                     av_get_sample_fmt_name(static_cast<AVSampleFormat>(frame.format)), +layout);
}

}  // namespace

void Filter::build(const std::string& description, bool sound) {
  description_.clear();
  graph_ = own(avfilter_graph_alloc());
  graph_->nb_threads = 1;
  AVFilterInOut* no_inputs = nullptr;
  AVFilterInOut* no_outputs = nullptr;
  check(avfilter_graph_parse2(graph_.get(), description.c_str(), &no_inputs, &no_outputs));
  check(avfilter_graph_config(graph_.get(), nullptr));
  source_ = avfilter_graph_get_filter(graph_.get(), sound ? "abuffer@in" : "buffer@in");
  sink_ = avfilter_graph_get_filter(graph_.get(), sound ? "abuffersink@out" : "buffersink@out");
  description_ = description;
}

void Filter::push(AVFrame& frame, const std::string& chain) {
  const bool sound = frame.nb_samples > 0;
  const std::string description = faf::format(
      "{}:time_base=1/{},{},{}@out", sound ? sound_source(frame) : picture_source(frame),
      AV_TIME_BASE, chain, sound ? "abuffersink" : "buffersink");
  if (description != description_) build(description, sound);
  check(av_buffersrc_write_frame(source_, &frame));
}

Owned<AVFrame> Filter::pull() {
  Owned<AVFrame> frame = own(av_frame_alloc());
  const int result = av_buffersink_get_frame(sink_, frame.get());
  if (result == AVERROR(EAGAIN)) return nullptr;
  check(result);
  return frame;
}

Owned<AVFrame> Filter::apply(AVFrame& frame, const std::string& chain) {
  push(frame, chain);
  Owned<AVFrame> result = pull();
  if (!result) throw std::runtime_error("no frame came of the filters " + chain);
  return result;
}

}  // namespace faf::video
