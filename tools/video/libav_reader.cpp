#include "tools/video/libav_reader.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/format.h"
#include "tools/video/demuxer.h"
#include "tools/video/packet_index.h"
#include "tools/video/pictures.h"
#include "tools/video/soundtrack.h"

namespace faf::video {
namespace {

// No file stores its sound so far behind its video.
constexpr int64_t kMostSoundLag = int64_t{3} * AV_TIME_BASE;
constexpr int64_t kOneCorePixels = int64_t{1920} * 1088;  // It decodes them as fast as they come.

// Null if this FFmpeg lacks the codec.
Owned<AVCodecContext> decoder_for(const AVStream& stream) {
  const AVCodec* const codec = avcodec_find_decoder(stream.codecpar->codec_id);
  if (codec == nullptr) return nullptr;
  Owned<AVCodecContext> decoder = own(avcodec_alloc_context3(codec));
  check(avcodec_parameters_to_context(decoder.get(), stream.codecpar));
  decoder->pkt_timebase = stream.time_base;
  return decoder;
}

class LibavReader final : public Reader {
 public:
  explicit LibavReader(Source source) : source_(std::move(source)), demuxer_(source_, damage_) {
    open_video_decoder();
    if (demuxer_.sound() != nullptr && demuxer_.has_timestamps()) open_sound_decoder();
  }

  bool advance() override {
    for (;;) {
      const int result = avcodec_receive_frame(decoder_.get(), frame_.get());
      if (result == AVERROR_EOF && failure_) std::rethrow_exception(failure_);
      if (result == AVERROR_EOF) return false;
      if (result >= 0) break;
      result == AVERROR(EAGAIN) ? feed() : note_error(result);
    }
    damage_.note_frame(*frame_);
    if (demuxer_.has_timestamps()) set_time();
    return true;
  }

  std::optional<std::string> take_damage() override { return damage_.take(); }

  Picture picture() override {
    AVStream& stream = demuxer_.video();
    frame_->sample_aspect_ratio =
        av_guess_sample_aspect_ratio(&demuxer_.format(), &stream, frame_.get());
    return to_picture(*frame_, source_.upright ? turn_of(stream, *frame_) : Turn{}, filter_);
  }

  Description description() const override {
    const Turn turn = turn_of(demuxer_.video(), *frame_);
    Description description = {
        .frames_per_second = rate(),
        .clockwise_degrees = static_cast<int>(std::lround(turn.clockwise_degrees) % 360),
        .mirrored = turn.mirrored};
    const AVFormatContext& format = demuxer_.format();
    const int64_t length =
        microseconds(demuxer_.video().duration, demuxer_.video()).value_or(format.duration);
    if (length > 0 && demuxer_.has_timestamps() &&
        format.duration_estimation_method != AVFMT_DURATION_FROM_BITRATE)
      description.seconds = to_seconds(length);
    if (!description.seconds && is_download()) description.seconds = 0;  // It has an end.
    return description;
  }

  std::optional<double> time() const override {
    if (!demuxer_.has_timestamps()) return std::nullopt;
    return to_seconds(time_);
  }

  bool is_key_frame() const override {
#ifdef AV_FRAME_FLAG_KEY
    return (frame_->flags & AV_FRAME_FLAG_KEY) != 0;
#else
    return frame_->key_frame != 0;
#endif
  }

  std::optional<int64_t> stamp() const override {
    if (frame_->pts == AV_NOPTS_VALUE || !demuxer_.has_timestamps()) return std::nullopt;
    return frame_->pts;
  }

  std::optional<Index> list_frames(size_t frame, double time) const override {
    if (!stamp()) return std::nullopt;
    return index_packets(source_, frame_->pts, frame, time);
  }

  bool seek(const Index& index, size_t frame) override {
    const std::vector<int64_t>& stamps = index.stamps;
    const size_t key = index.key_for(frame);
    // Some formats seek by the time of decoding, and some only roughly.
    if (!start_decoding_at(stamps[key], stamps[index.key_for(key - 1)])) return false;
    // A frame that no other refers to need not be decoded. Only H.264 marks those reliably.
    const bool skips = index.reordered && decoder_->codec_id == AV_CODEC_ID_H264;
    if (skips) wanted_from_ = stamps[frame];
    for (size_t next = key; advance() && !damage_.take(); ++next) {
      while (frame_->pts < stamps[key]) {
        if (!advance()) return false;
      }
      while (skips && next < frame && stamps[next] < frame_->pts) ++next;
      if (frame_->pts != stamps[next]) return false;
      if (next == frame) return true;
    }
    return false;
  }

  std::shared_ptr<Soundtrack> sound() const override { return sound_; }

  void complete_sound() override {
    while (sound_decoder_ && !source_.live && !ended_ && sound_end_ < time_) {
      const Owned<AVPacket> packet = demuxer_.read();
      if (!packet) return;
      if (packet->stream_index != demuxer_.video().index) {
        decode_sound(*packet);
      } else if (clock_time(packet->dts, demuxer_.video()).value_or(time_) >
                 time_ + kMostSoundLag) {
        return;
      }
    }
  }

  void carry_on(const std::shared_ptr<Soundtrack>& sound, double time) override {
    sound_ = sound;
    if (!sound) sound_decoder_.reset();
    time_ = std::llround(time * AV_TIME_BASE);
    if (origin_) origin_ = av_sat_sub64(*origin_, time_);
  }

 private:
  // A playlist's size says nothing of its video, and a camera may make one up for its JPEGs.
  bool is_download() const {
    const AVFormatContext& format = demuxer_.format();
    return source_.kind == Source::Kind::kAddress && format.pb != nullptr &&
           !is_format(format, {"hls", "dash", "sdp", "concat", "mpjpeg"}) &&
           avio_size(format.pb) > 0;
  }

  void open_video_decoder() {
    const AVCodecParameters& stated = *demuxer_.video().codecpar;
    decoder_ = decoder_for(demuxer_.video());
    if (!decoder_) {
      throw std::runtime_error(faf::format("FFmpeg has no decoder for its video ({})",
                                           avcodec_get_name(stated.codec_id)));
    }
    // Each thread holds a frame back, which a camera's user would wait for.
    int most_threads = source_.bytes != nullptr ? 16 : 2;
    if (source_.live) most_threads = int64_t{stated.width} * stated.height > kOneCorePixels ? 2 : 1;
    decoder_->thread_count = std::clamp(source_.threads, 1, most_threads);
    decoder_->max_pixels = int64_t{kMaxImageSide} * kMaxImageSide;
    if (stated.codec_id == AV_CODEC_ID_MJPEG && !source_.accept_damage)
      decoder_->err_recognition |= AV_EF_EXPLODE;
    damage_.watch(*decoder_);
    check(avcodec_open2(decoder_.get(), nullptr, nullptr));
  }

  // Sound that cannot be decoded is no reason not to track.
  void open_sound_decoder() {
    sound_decoder_ = decoder_for(*demuxer_.sound());
    if (sound_decoder_ && avcodec_open2(sound_decoder_.get(), nullptr, nullptr) < 0)
      sound_decoder_.reset();
    if (sound_decoder_) sound_ = std::make_shared<Soundtrack>();
  }

  void note_error(int code) {
    if (code == AVERROR(ENOMEM)) throw std::bad_alloc();
    if (code < 0) damage_.note(error_text(code));
  }

  void feed() {
    Owned<AVPacket> packet;
    try {
      packet = demuxer_.read();
    } catch (const std::runtime_error&) {
      if (source_.cancelled()) throw;
      failure_ = std::current_exception();  // The frames that the decoder holds come first.
    }
    ended_ = !packet;
    if (ended_) return note_error(avcodec_send_packet(decoder_.get(), nullptr));
    packet->stream_index == demuxer_.video().index ? decode_video(*packet) : decode_sound(*packet);
  }

  void decode_video(const AVPacket& packet) {
    if (packet.size == 0) return;  // The decoder would take it for the end.
    const bool wanted = packet.pts == AV_NOPTS_VALUE || packet.pts >= wanted_from_;
    decoder_->skip_frame = wanted ? AVDISCARD_DEFAULT : AVDISCARD_NONREF;
    note_error(avcodec_send_packet(decoder_.get(), &packet));
  }

  bool start_decoding_at(int64_t key_stamp, int64_t earlier_stamp) {
    avcodec_flush_buffers(decoder_.get());
    failure_ = nullptr;
    wanted_from_ = AV_NOPTS_VALUE;
    time_ = 0;
    if (!demuxer_.seek(earlier_stamp)) return false;
    while (const Owned<AVPacket> packet = demuxer_.read()) {
      if (packet->stream_index != demuxer_.video().index) {
        decode_sound(*packet);
      } else if (packet->pts == key_stamp) {
        damage_.start_over();
        decode_video(*packet);
        return true;
      } else if (packet->pts > key_stamp) {
        return false;
      }
    }
    return false;
  }

  double rate() const {
    if (!demuxer_.has_timestamps() && decoder_->framerate.num <= 0) return 0;
    const AVRational guess = av_guess_frame_rate(&demuxer_.format(), &demuxer_.video(), nullptr);
    for (const AVRational rate : {guess, demuxer_.video().avg_frame_rate, decoder_->framerate}) {
      if (rate.num > 0 && rate.den > 0) return av_q2d(rate);
    }
    return 0;
  }

  std::optional<int64_t> clock_time(int64_t stamp, const AVStream& stream) const {
    const std::optional<int64_t> time = microseconds(stamp, stream);
    if (!time || !origin_) return std::nullopt;
    return av_sat_sub64(*time, *origin_);
  }

  void set_time() {
    const AVStream& stream = demuxer_.video();
    const int64_t stamp = frame_->best_effort_timestamp;
    const std::optional<int64_t> stated = clock_time(stamp, stream);
    if (stated && *stated >= time_) {
      time_ = *stated;
      return;
    }
    if (std::exchange(started_, true))
      time_ += std::llround(AV_TIME_BASE / (rate() > 0 ? rate() : kDefaultFramesPerSecond));
    // The clock starts here, or it was set back, as between recordings that were joined.
    const bool may_jump =
        (demuxer_.format().iformat->flags & AVFMT_TS_DISCONT) != 0 || !source_.bytes;
    if (const auto own_time = microseconds(stamp, stream); own_time && (!origin_ || may_jump))
      origin_ = av_sat_sub64(*own_time, time_);
    pass_sound_on();
  }

  void decode_sound(const AVPacket& packet) {
    if (!sound_decoder_ || avcodec_send_packet(sound_decoder_.get(), &packet) < 0) return;
    for (Owned<AVFrame> frame = own(av_frame_alloc());
         avcodec_receive_frame(sound_decoder_.get(), frame.get()) >= 0;
         frame = own(av_frame_alloc())) {
      if (early_sound_.size() == Soundtrack::kMostFrames) early_sound_.pop_front();
      early_sound_.push_back(std::move(frame));
    }
    pass_sound_on();
  }

  void pass_sound_on() {
    for (; origin_ && sound_ && !early_sound_.empty(); early_sound_.pop_front()) {
      Owned<AVFrame>& frame = early_sound_.front();
      frame->pts = clock_time(frame->best_effort_timestamp, *demuxer_.sound()).value_or(sound_end_);
      sound_end_ = frame->pts + av_rescale(frame->nb_samples, AV_TIME_BASE, frame->sample_rate);
      sound_->push(std::move(frame));
    }
  }

  Source source_;
  Damage damage_;
  Demuxer demuxer_;
  Owned<AVCodecContext> decoder_, sound_decoder_;
  Owned<AVFrame> frame_ = own(av_frame_alloc());
  Filter filter_;
  bool started_ = false, ended_ = false;
  std::exception_ptr failure_;
  int64_t wanted_from_ = AV_NOPTS_VALUE;  // A stamp.

  // In microseconds. The origin is the input's timestamp for time 0.
  std::optional<int64_t> origin_;
  int64_t time_ = 0, sound_end_ = 0;
  std::deque<Owned<AVFrame>> early_sound_;  // Until the origin is known.
  std::shared_ptr<Soundtrack> sound_;
};

}  // namespace

std::unique_ptr<Reader> open_with_libav(const Source& source) {
  return std::make_unique<LibavReader>(source);
}

}  // namespace faf::video
