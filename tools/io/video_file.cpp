#include "tools/io/video_file.h"

#include <cmath>

#include "tools/io/file.h"
#include "tools/io/interrupt.h"
#include "tools/io/video_decoder.h"
#include "tools/io/video_frames.h"

namespace faf::io {
namespace {

bool interrupted() { return interrupting_signal() != 0; }

VideoFacts facts_of(VideoDecoder& decoder) {
  const video::Description& stated = decoder.description();
  const video::Picture picture = decoder.picture();
  const ImageView size = RawFrame().convert(picture);
  return {size.width,
          size.height,
          picture.pixel_aspect,
          stated.frames_per_second,
          stated.seconds > 0 ? stated.seconds : std::nullopt,
          stated.clockwise_degrees,
          stated.mirrored};
}

// The rate that a header states says little where frames come unevenly.
void measure(const std::vector<double>& times, VideoFacts& facts) {
  constexpr double kMostRounding = 0.002;  // Seconds.
  if (times.size() < 2 || times.back() <= 0) return;
  const auto steps = static_cast<double>(times.size() - 1);
  if (std::abs(times.back() * facts.frames_per_second - steps) >
      kMostRounding * facts.frames_per_second)
    facts.frames_per_second = steps / times.back();
  facts.seconds = times.back() + 1 / facts.frames_per_second;
}

}  // namespace

VideoFacts glance_at_video(const std::string& input, const Reading& reading) {
  return naming(video_name(input), [&] {
    VideoDecoder decoder(input, reading, 1, interrupted);
    return facts_of(decoder);
  });
}

VideoFile::VideoFile(const std::string& path, const Reading& reading, int threads)
    : path_(path), reading_(reading) {
  naming(video_name(path), [&] {
    if (kind_of(path) != video::Source::Kind::kFile)
      throw std::runtime_error("it can be read only once, and in order; save it as a file");
    const Reading pictures = {.upright = reading.upright, .accept_damage = reading.accept_damage};
    decoder_ = std::make_unique<VideoDecoder>(
        path, pictures, threads, [this] { return interrupted() || (cancelled_ && cancelled_()); });
    facts_ = facts_of(*decoder_);
    std::optional<video::Index> listed = decoder_->list_frames(SIZE_MAX, 0);
    index_ = std::make_shared<video::Index>(listed ? std::move(*listed) : decoder_->count_frames());
    measure(index_->times, facts_);
  });
}

VideoFile::~VideoFile() = default;

size_t VideoFile::frames() const { return index_->frames; }

std::optional<double> VideoFile::time_of(size_t frame) const {
  return frame < index_->times.size() ? std::optional(index_->times[frame]) : std::nullopt;
}

size_t VideoFile::key_frame_for(size_t frame) const { return index_->key_for(frame); }

std::unique_ptr<Frames> VideoFile::open(const FrameRange& range, int threads) const {
  naming(video_name(path_), [&] { range.check(frames()); });
  Reading reading = reading_;
  reading.range = range;
  return open_video(path_, reading, threads, index_);
}

bool VideoFile::read(size_t frame, Image& image, const std::function<bool()>& cancelled) {
  bool given_up = false;
  cancelled_ = [&] { return given_up = given_up || (cancelled && cancelled()); };
  try {
    naming(video_name(path_), [&] {
      FrameRange{frame}.check(frames());
      decoder_->go_to(frame, *index_);
      to_rgb(raw_.convert(decoder_->picture()), image);
    });
  } catch (const std::runtime_error&) {
    if (!given_up) throw;
    return false;
  }
  return true;
}

}  // namespace faf::io
