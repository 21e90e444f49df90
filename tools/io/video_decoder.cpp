#include "tools/io/video_decoder.h"

#include <cmath>
#include <thread>

#include "kernels/core/format.h"
#include "tools/io/interrupt.h"
#include "tools/io/video_source.h"
#include "tools/video/sides.h"

namespace faf::io {
namespace {

constexpr int kSilenceSeconds = 15;
// Of each connection, so that a live input has time for more.
constexpr int kLiveSilenceSeconds = 7;
constexpr std::chrono::milliseconds kPauseBeforeReconnecting(200);
// A seek empties the decoder, and so costs about as much as these.
constexpr size_t kFramesWorthSeeking = 8;

std::runtime_error damaged(size_t frame, const std::string& cause) {
  return std::runtime_error(
      faf::format("it is cut or damaged at or soon after frame {} ({}); --accept-damage goes on",
                  frame, cause));
}

}  // namespace

VideoDecoder::VideoDecoder(const std::string& input, const Reading& reading, int threads,
                           std::function<bool()> cancelled)
    : source_(source_for(input, std::move(cancelled))) {
  source_.threads = threads;
  source_.upright = reading.upright;
  source_.accept_damage = reading.accept_damage;
  source_.live = reading.live;
  source_.keep_sound = reading.keep_sound && !reading.range.reverse;
  source_.silence_limit = reading.live ? kLiveSilenceSeconds : kSilenceSeconds;
  open();
  description_ = reader_->description();
  const video::Picture first = reader_->picture();
  video::check_sides(first.width, first.height);
  first_ = {nullptr, first.width, first.height};
  arrival_ = Clock::now();
}

void VideoDecoder::open() {
  std::unique_ptr<video::Reader> reader = video_library().open(source_);
  for (bool whole = false; !whole;) {
    const bool decoded = reader->advance();
    const std::optional<std::string> damage = reader->take_damage();
    if (!decoded) {
      throw std::runtime_error("it is not a video that FFmpeg can read: " +
                               damage.value_or("no frame came"));
    }
    whole = source_.accept_damage || (!damage && (!source_.live || reader->is_key_frame()));
    if (!whole && !source_.live) throw damaged(0, damage.value_or(""));
  }
  reader_ = std::move(reader);
}

bool VideoDecoder::advance() {
  if (source_.live) return advance_live();
  adrift_ = true;
  if (source_.cancelled()) throw Interrupted();
  const bool decoded = reader_->advance();
  const std::optional<std::string> damage = reader_->take_damage();
  if (damage && !source_.accept_damage) throw damaged(number_ + 1, *damage);
  if (decoded) ++number_;
  adrift_ = !decoded;
  return decoded;
}

// Damage spreads until the next key frame, so those frames are dropped.
bool VideoDecoder::advance_live() {
  std::string cause = "it ended";
  try {
    const auto [earlier_number, earlier_time] = std::pair(number_, time_);
    for (bool whole = true, spoilt = false; reader_->advance();) {
      ++number_;
      arrival_ = Clock::now();
      time_ = reader_->time().value_or(0);
      whole = !reader_->take_damage() && (whole || reader_->is_key_frame());
      spoilt |= !whole;
      // Whole frames may have been lost, which only the timestamps show.
      if (const double lapse = (time_ - earlier_time) * description_.frames_per_second;
          spoilt && lapse > 0)
        number_ = std::max<size_t>(number_, earlier_number + std::llround(lapse));
      if (whole || source_.accept_damage) return true;
    }
    if (!is_endless()) return false;
  } catch (const std::runtime_error& error) {
    if (!is_endless()) throw;
    cause = error.what();
  }
  reconnect(cause);
  return true;
}

void VideoDecoder::reconnect(std::string cause) {
  const std::shared_ptr<video::Soundtrack> sound = reader_->sound();
  reader_.reset();  // A camera may serve only one client.
  const auto gap = [&] { return std::chrono::duration<double>(Clock::now() - arrival_).count(); };
  while (gap() < kSilenceSeconds) {
    std::this_thread::sleep_for(kPauseBeforeReconnecting);
    if (source_.cancelled()) throw Interrupted();
    try {
      open();
    } catch (const std::runtime_error& error) {
      cause = error.what();
      continue;
    }
    // A new connection's timestamps start anywhere, so the clock tells how many frames were missed.
    number_ += std::max(std::llround(gap() * frames_per_second()), 1LL);
    time_ += gap();
    arrival_ = Clock::now();
    return reader_->carry_on(sound, time_);
  }
  throw std::runtime_error(
      faf::format("it was lost after frame {}, and did not return in {} s ({})", number_,
                  kSilenceSeconds, cause));
}

void VideoDecoder::go_to(size_t frame, const video::Index& index) {
  const size_t key = index.key_for(frame);
  // Even from the key frame itself a seek is faster, as it skips frames that no other refers to.
  const bool worth_seeking = key > 0 && key >= number_ && frame > number_ + kFramesWorthSeeking;
  if (adrift_ || frame < number_ || worth_seeking) {
    adrift_ = true;
    const bool found = key > 0 && reader_->seek(index, frame);
    if (!found) open();
    number_ = found ? frame : 0;
    adrift_ = false;
  }
  while (number_ < frame) {
    if (!advance()) FrameRange{frame}.check(number_ + 1);
  }
}

video::Picture VideoDecoder::picture() {
  video::Picture picture = reader_->picture();
  if (picture.width != first_.width || picture.height != first_.height)
    throw std::runtime_error(faf::format(
        "frame {}: {}", number_, unlike_first({nullptr, picture.width, picture.height}, first_)));
  return picture;
}

double VideoDecoder::frames_per_second() const {
  const double stated = description_.frames_per_second;
  return stated > 0 ? stated : video::kDefaultFramesPerSecond;
}

// Only the decoder knows which of a damaged file's packets give frames.
std::optional<video::Index> VideoDecoder::list_frames(size_t frame, double time) const {
  if (!is_file() || source_.accept_damage) return std::nullopt;
  return reader_->list_frames(frame, time);
}

video::Index VideoDecoder::count_frames() {
  video::Index index;
  bool stamps_rise = true;
  do {
    ++index.frames;
    if (const std::optional<double> time = reader_->time()) index.times.push_back(*time);
    const std::optional<int64_t> stamp = reader_->stamp();
    stamps_rise = stamps_rise && stamp && (number_ == 0 || *stamp > index.stamps.back());
    index.stamps.push_back(stamp.value_or(0));
    if (number_ > 0 && reader_->is_key_frame()) index.keys.push_back(number_);
  } while (advance());
  if (stamps_rise) return index;
  return {.frames = index.frames, .times = std::move(index.times)};
}

}  // namespace faf::io
