#include "tools/video/libav_writer.h"

#include <cmath>
#include <cstdio>

#include "kernels/core/format.h"
#include "tools/video/damage.h"
#include "tools/video/filter.h"
#include "tools/video/soundtrack.h"

namespace faf::video {
namespace {

constexpr int kTicksPerSecond = 60000;  // A whole number for each frame, at the usual rates.
constexpr int kSampleRate = 48000;

struct Track {
  Owned<AVCodecContext> encoder;
  AVStream* stream = nullptr;
  Filter filter;
  int64_t next = 0;  // The least timestamp that the next frame may have.
};

Owned<AVCodecContext> encoder_for(const AVCodec* codec, const char* what) {
  if (codec == nullptr)
    throw std::runtime_error(faf::format("this FFmpeg has no encoder for its {}", what));
  return own(avcodec_alloc_context3(codec));
}

class LibavWriter final : public Writer {
 public:
  explicit LibavWriter(Recording recording) : recording_(std::move(recording)) {
    take_over_log();
    AVFormatContext* format = nullptr;
    check(avformat_alloc_output_context2(&format, nullptr, recording_.container.c_str(), nullptr));
    format_.reset(format);
    start_video();
    with_sound([&] { start_sound(); });
    check(avio_open(&format->pb, ("file:" + recording_.path).c_str(), AVIO_FLAG_WRITE));
    check(avformat_write_header(format, nullptr));
  }

  void add(const uint8_t* rgb, double time) override {
    if (!start_) start_ = time;
    const Owned<AVFrame> given = own(av_frame_alloc());
    given->format = AV_PIX_FMT_RGB24;
    given->width = recording_.width;
    given->height = recording_.height;
    given->data[0] = const_cast<uint8_t*>(rgb);
    given->linesize[0] = 3 * recording_.width;
    // Players need 4:2:0, and so even sides.
    const Owned<AVFrame> frame = video_.filter.apply(
        *given, "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p");
    frame->sample_aspect_ratio = video_.encoder->sample_aspect_ratio;
    frame->pts = std::max<int64_t>(std::llround((time - *start_) * kTicksPerSecond), video_.next);
    video_.next = frame->pts + 1;
    encode(video_, frame.get());
    latest_ = time;
    with_sound([&] { add_sound(time); });
  }

  void finish() override {
    if (start_) with_sound([&] { add_sound(latest_ + 1 / recording_.frames_per_second); });
    encode(video_, nullptr);
    with_sound([&] { encode(sound_, nullptr); });
    check(av_write_trailer(format_.get()));
    check(avio_closep(&format_->pb));
  }

 private:
  struct Close {
    void operator()(AVFormatContext* format) const {
      avio_closep(&format->pb);
      avformat_free_context(format);
    }
  };

  // Sound that cannot be encoded is no reason not to track.
  void with_sound(const auto& work) {
    if (!recording_.sound) return;
    try {
      work();
    } catch (const std::runtime_error& error) {
      if (format_->pb != nullptr) check(format_->pb->error);  // Such as a full disk.
      recording_.sound.reset();
      const std::string note = faf::format(
          "The preview goes on without the sound, which cannot be encoded ({})\n", error.what());
      std::fputs(note.c_str(), stderr);
    }
  }

  void start(Track& track, Dictionary options) {
    AVCodecContext& encoder = *track.encoder;
    if ((format_->oformat->flags & AVFMT_GLOBALHEADER) != 0)
      encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    check(avcodec_open2(&encoder, nullptr, options.get()));
    track.stream = avformat_new_stream(format_.get(), nullptr);
    if (track.stream == nullptr) throw std::bad_alloc();
    check(avcodec_parameters_from_context(track.stream->codecpar, &encoder));
    track.stream->time_base = encoder.time_base;
  }

  void start_video() {
    video_.encoder = encoder_for(avcodec_find_encoder(format_->oformat->video_codec), "video");
    AVCodecContext& encoder = *video_.encoder;
    encoder.width = recording_.width + recording_.width % 2;
    encoder.height = recording_.height + recording_.height % 2;
    encoder.pix_fmt = AV_PIX_FMT_YUV420P;
    encoder.colorspace = AVCOL_SPC_BT709;
    encoder.color_range = AVCOL_RANGE_MPEG;
    encoder.sample_aspect_ratio = av_d2q(recording_.pixel_aspect, UINT16_MAX);
    encoder.time_base = {1, kTicksPerSecond};
    encoder.framerate = av_d2q(recording_.frames_per_second, kTicksPerSecond);
    encoder.max_b_frames = 0;  // With them, an MP4 of uneven times states a wrong length.
    encoder.thread_count = 0;
    start(video_, {{"preset", "superfast"}, {"deadline", "realtime"}, {"cpu-used", "6"}});
    video_.stream->sample_aspect_ratio = encoder.sample_aspect_ratio;
    video_.stream->avg_frame_rate = encoder.framerate;
  }

  // It is encoded again, as a container takes only some codecs, and a camera may change its own.
  void start_sound() {
    const bool webm = recording_.container == "webm";
    sound_.encoder = encoder_for(avcodec_find_encoder_by_name(webm ? "libopus" : "aac"), "sound");
    AVCodecContext& encoder = *sound_.encoder;
    encoder.sample_fmt = webm ? AV_SAMPLE_FMT_FLT : AV_SAMPLE_FMT_FLTP;
    encoder.sample_rate = kSampleRate;
    encoder.time_base = {1, kSampleRate};
    av_channel_layout_default(&encoder.ch_layout, 2);
    start(sound_, {{"b", "128k"}, {"aac_coder", "fast"}});
    sound_filters_ = faf::format(
        "aformat=sample_fmts={}:sample_rates={}:channel_layouts=stereo,asetnsamples={},asettb=1/{}",
        av_get_sample_fmt_name(encoder.sample_fmt), kSampleRate, encoder.frame_size, kSampleRate);
  }

  void add_sound(double until) {
    while (const Owned<AVFrame> given =
               recording_.sound->pop_before(std::llround(until * AV_TIME_BASE))) {
      given->pts -= std::llround(start_.value_or(0) * AV_TIME_BASE);
      if (given->pts < 0) continue;
      sound_.filter.push(*given, sound_filters_);
      while (const Owned<AVFrame> frame = sound_.filter.pull()) {
        frame->pts = std::max(frame->pts, sound_.next);
        sound_.next = frame->pts + frame->nb_samples;
        encode(sound_, frame.get());
      }
    }
  }

  // Null ends the track.
  void encode(const Track& track, const AVFrame* frame) {
    AVCodecContext& encoder = *track.encoder;
    check(avcodec_send_frame(&encoder, frame));
    const Owned<AVPacket> packet = own(av_packet_alloc());
    for (;;) {
      const int result = avcodec_receive_packet(&encoder, packet.get());
      if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return;
      check(result);
      if (&track == &video_)
        packet->duration = std::llround(kTicksPerSecond / recording_.frames_per_second);
      packet->stream_index = track.stream->index;
      av_packet_rescale_ts(packet.get(), encoder.time_base, track.stream->time_base);
      check(av_interleaved_write_frame(format_.get(), packet.get()));
    }
  }

  Recording recording_;
  std::unique_ptr<AVFormatContext, Close> format_;
  Track video_, sound_;
  std::string sound_filters_;
  std::optional<double> start_;  // The first frame's time.
  double latest_ = 0;
};

}  // namespace

std::unique_ptr<Writer> record_with_libav(const Recording& recording) {
  return std::make_unique<LibavWriter>(recording);
}

}  // namespace faf::video
