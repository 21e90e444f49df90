#include "tools/video/demuxer.h"

#include <dlfcn.h>

extern "C" {
#include <libavdevice/version.h>
#include <libavutil/opt.h>
}

#include <algorithm>
#include <thread>

#include "kernels/core/format.h"

namespace faf::video {
namespace {

using Kind = Source::Kind;

constexpr auto kNoDeadline = std::chrono::steady_clock::time_point::max();
constexpr int kBufferBytes = 64 << 10;
// Enough for a decoder to learn how far frames are reordered. FFmpeg would wait five seconds.
constexpr int64_t kStreamProbeTime = AV_TIME_BASE * 3 / 10;
// What FFmpeg writes for an AVI's length where it cannot seek back to fill it in.
constexpr int64_t kUnknownAviFrames = 1 << 30;

std::runtime_error not_a_video(const std::string& cause) {
  return std::runtime_error("it is not a video that FFmpeg can read: " + cause);
}

// libavdevice brings in many more libraries, which only a camera should wait for.
const AVInputFormat* camera_format() {
  void* const library =
      dlopen("libavdevice.so." AV_STRINGIFY(LIBAVDEVICE_VERSION_MAJOR), RTLD_LAZY);
  if (library == nullptr) throw std::runtime_error(dlerror());
  reinterpret_cast<void (*)()>(dlsym(library, "avdevice_register_all"))();
  const AVInputFormat* const format = av_find_input_format("v4l2");
  if (format == nullptr) throw std::runtime_error("this FFmpeg was built without cameras");
  return format;
}

std::span<AVStream*> streams_of(const AVFormatContext& format) {
  return {format.streams, format.nb_streams};
}

// An album's cover is not.
bool is_video(const AVStream* stream) {
  return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
         (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
}

// As the ffmpeg program chooses.
auto merit(const AVStream* stream) {
  return std::tuple(is_video(stream), (stream->event_flags & AVSTREAM_EVENT_FLAG_NEW_PACKETS) != 0,
                    (stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                    int64_t{stream->codecpar->width} * stream->codecpar->height);
}

}  // namespace

bool is_format(const AVFormatContext& format, std::initializer_list<std::string_view> names) {
  if (format.iformat == nullptr) return false;
  const std::string_view all = format.iformat->name;
  return std::ranges::count(names, all.substr(0, all.find(','))) > 0;
}

Demuxer::Demuxer(const Source& source, Damage& damage) : source_(source), damage_(damage) {
  take_over_log();
  expect_video();
  open();
  if (is_format(*format_, {"tty"})) throw std::runtime_error("it is text, not a video");
  if (source.bytes != nullptr) source.bytes->stop_keeping();
  // Only now, as errors in a header are of chapters and the like.
  damage.watch(*format_);
  probe();
  choose_streams();
  deadline_ = kNoDeadline;
}

int Demuxer::read_bytes(void* self, uint8_t* into, int count) {
  auto& demuxer = *static_cast<Demuxer*>(self);
  try {
    const auto done = static_cast<int>(demuxer.source_.bytes->read(
        demuxer.offset_, std::as_writable_bytes(std::span(into, count))));
    demuxer.offset_ += done;
    return done > 0 ? done : AVERROR_EOF;
  } catch (...) {
    demuxer.read_error_ = std::current_exception();
    return AVERROR_EXIT;
  }
}

int64_t Demuxer::seek_bytes(void* self, int64_t offset, int whence) {
  auto& demuxer = *static_cast<Demuxer*>(self);
  const Source& source = demuxer.source_;
  if (whence == AVSEEK_SIZE && source.kind == Kind::kFile) return source.bytes->size();
  if (whence != SEEK_SET || !source.bytes->can_read(offset)) return AVERROR(ESPIPE);
  return demuxer.offset_ = offset;
}

int Demuxer::should_stop(void* self) {
  auto& demuxer = *static_cast<Demuxer*>(self);
  demuxer.silent_ |= Clock::now() > demuxer.deadline_;
  return static_cast<int>(demuxer.silent_ || demuxer.source_.cancelled());
}

// A deadline stands until video comes, however much sound does.
void Demuxer::expect_video() {
  if (source_.bytes != nullptr || deadline_ != kNoDeadline) return;
  deadline_ = Clock::now() + std::chrono::seconds(source_.silence_limit);
}

// A demuxer may take any of these for the end.
void Demuxer::throw_if_stopped() const {
  if (read_error_) std::rethrow_exception(read_error_);
  if (source_.cancelled()) throw std::runtime_error("interrupted");
  if (silent_)
    throw std::runtime_error(faf::format("it sent no video for {} s", source_.silence_limit));
}

void Demuxer::open() {
  const AVInputFormat* const forced = source_.kind == Kind::kCamera ? camera_format() : nullptr;
  // Only with a queue does RTP notice a lost packet, and over TCP it has none of its own.
  Dictionary options = {
      {"rtsp_flags", "prefer_tcp"}, {"reorder_queue_size", "32"}, {"scan_all_pmts", "1"}};
  if (source_.bytes != nullptr) {
    auto* const buffer = static_cast<uint8_t*>(av_malloc(kBufferBytes));
    if (buffer == nullptr) throw std::bad_alloc();
    bytes_ =
        own(avio_alloc_context(buffer, kBufferBytes, 0, this, read_bytes, nullptr, seek_bytes));
    // A demuxer then seeks only if it must, and never waits for a pipe's end to learn its length.
    if (source_.kind == Kind::kPipe) bytes_->seekable = 0;
    // As for a file that FFmpeg opens: a playlist may name other files, but no address.
    av_dict_set(options.get(), "protocol_whitelist", "file,crypto,data", 0);
  }
  AVFormatContext* format = avformat_alloc_context();
  if (format == nullptr) throw std::bad_alloc();
  format->pb = bytes_.get();
  format->interrupt_callback = {should_stop, this};
  // A camera's blocking read could not be stopped.
  if (forced != nullptr) format->flags |= AVFMT_FLAG_NONBLOCK;
  const int result = avformat_open_input(&format, source_.name.c_str(), forced, options.get());
  format_.reset(format);
  throw_if_stopped();
  if (result < 0 && (source_.bytes != nullptr || result == AVERROR_INVALIDDATA))
    throw not_a_video(error_text(result));
  check(result);
}

void Demuxer::probe() {
  const bool described =
      source_.kind == Kind::kCamera || is_format(*format_, {"rtsp", "rtp", "sdp"});
  if ((described || source_.live) && std::ranges::count_if(streams_of(*format_), is_video) <= 1)
    return;
  if (source_.kind != Kind::kFile) format_->max_analyze_duration = kStreamProbeTime;
  // Whatever this fails to find out, the decoder may yet.
  avformat_find_stream_info(format_.get(), nullptr);
  throw_if_stopped();
}

void Demuxer::choose_streams() {
  // Some formats declare a stream only with its first packet.
  while (std::ranges::none_of(streams_of(*format_), is_video)) {
    const bool more_may_come = (format_->ctx_flags & AVFMTCTX_NOHEADER) != 0;
    first_ = more_may_come ? read_any() : nullptr;
    if (!first_) throw not_a_video("it has no video stream");
  }
  video_ = *std::ranges::max_element(streams_of(*format_), {}, merit);
  const int sound =
      av_find_best_stream(format_.get(), AVMEDIA_TYPE_AUDIO, -1, video_->index, nullptr, 0);
  if (source_.keep_sound && sound >= 0) sound_ = format_->streams[sound];
  for (AVStream* stream : streams_of(*format_)) {
    if (stream != video_ && stream != sound_) stream->discard = AVDISCARD_ALL;
  }
}

// The demuxers of bare streams and of images take the rate as an option.
bool Demuxer::has_timestamps() const {
  const AVInputFormat& kind = *format_->iformat;
  const bool takes_rate = kind.priv_class != nullptr &&
                          av_opt_find(format_->priv_data, "framerate", nullptr, 0, 0) != nullptr;
  return source_.kind == Kind::kCamera || (!takes_rate && (kind.flags & AVFMT_NOTIMESTAMPS) == 0);
}

Owned<AVPacket> Demuxer::read_any() {
  Owned<AVPacket> packet = own(av_packet_alloc());
  for (int64_t failed_at = -1;;) {
    const int result = av_read_frame(format_.get(), packet.get());
    should_stop(this);
    throw_if_stopped();
    if (result >= 0) return packet;
    if (result == AVERROR(EAGAIN)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      continue;
    }
    AVIOContext* const bytes = format_->pb;
    if (bytes != nullptr && bytes->error != AVERROR_EOF) check(bytes->error);
    // No multipart stream has a proper end.
    if (result == AVERROR_EOF || (is_format(*format_, {"mpjpeg"}) && avio_feof(bytes) != 0))
      return nullptr;
    if (bytes == nullptr) check(result);
    damage_.note(error_text(result));
    if (avio_feof(bytes) != 0 || avio_tell(bytes) <= failed_at) return nullptr;
    failed_at = avio_tell(bytes);
  }
}

Owned<AVPacket> Demuxer::read() {
  expect_video();
  while (Owned<AVPacket> packet = first_ ? std::move(first_) : read_any()) {
    if (sound_ != nullptr && packet->stream_index == sound_->index) return packet;
    if (packet->stream_index != video_->index) continue;
    deadline_ = kNoDeadline;
    damage_.note_packet(*packet);
    last_ = {std::max(last_.end, packet->pos + packet->size), packet->dts};
    return packet;
  }
  damage_.note_end();
  if (is_cut_short()) damage_.note("it is shorter than its header says");
  return nullptr;
}

bool Demuxer::seek(int64_t stamp) {
  first_.reset();
  return av_seek_frame(format_.get(), video_->index, stamp, AVSEEK_FLAG_BACKWARD) >= 0;
}

// These demuxers take a cut between two frames for the end.
bool Demuxer::is_cut_short() const {
  if (is_format(*format_, {"mov"})) {
    const AVIndexEntry* const last =
        avformat_index_get_entry(video_, avformat_index_get_entries_count(video_) - 1);
    return last != nullptr && last->pos >= last_.end;
  }
  if (!is_format(*format_, {"avi"}) || video_->nb_frames == kUnknownAviFrames) return false;
  // A repeated frame is an empty chunk, which gives no packet. The demuxer shortens the duration of
  // a file that is smaller than it says.
  constexpr int64_t kEmptyChunkBytes = 8;
  const int64_t missing = video_->nb_frames - (last_.dts + 1);
  return missing > 0 && (avio_tell(format_->pb) - last_.end < missing * kEmptyChunkBytes ||
                         (video_->duration >= 0 && video_->duration < video_->nb_frames));
}

}  // namespace faf::video
