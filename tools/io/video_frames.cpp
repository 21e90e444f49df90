#include "tools/io/video_frames.h"

#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "tools/io/file.h"
#include "tools/io/interrupt.h"
#include "tools/io/raw_frame.h"
#include "tools/io/video_decoder.h"
#include "tools/io/video_stack.h"
#include "tools/io/wording.h"

namespace faf::io {
namespace {

constexpr size_t kFramesAhead = 3;
// Decoding so many takes as long as listing the frames for a seek.
constexpr size_t kFramesWorthListing = 32;

// Some containers round their times to a millisecond, and so do people. It never reaches halfway
// to the next frame.
double time_tolerance(const VideoDecoder& decoder) {
  return std::min(0.00051, 0.49 / decoder.frames_per_second());
}

class VideoFrames final : public Frames {
 public:
  VideoFrames(std::string input, const Reading& reading, int threads,
              std::shared_ptr<const video::Index> index)
      : input_(std::move(input)), reading_(reading), threads_(threads), index_(std::move(index)) {}
  ~VideoFrames() override {
    publish([&] { abandoned_ = true; });
  }

  const Frame* next() override {
    std::unique_lock lock(mutex_);
    if (current_) spare_.push_back(std::move(current_));
    if (!await_frame(lock)) {
      total_ = reached_ + 1;
      return nullptr;
    }
    if (ready_.empty()) {
      if (error_) std::rethrow_exception(error_);
      total_ = decoded_;
      return nullptr;
    }
    current_ = std::move(ready_.front());
    ready_.pop_front();
    changed_.notify_all();
    const size_t number = current_->frame.number;
    if (reading_.live && started_) dropped_ += (number - reached_) / range_.step - 1;
    started_ = true;
    reached_ = number;
    return &current_->frame;
  }

  int cores_wanted() override {
    // H.264 of about this size takes a core as long as tracking takes two.
    constexpr int kPixelsPerCore = 700'000;
    std::unique_lock lock(mutex_);
    await_frame(lock);
    if (ready_.empty()) return 0;
    const ImageView& pixels = ready_.front()->frame.pixels;
    return pixels.width * pixels.height / kPixelsPerCore;
  }

  size_t total() const override { return total_; }
  double frames_per_second() const override { return frames_per_second_; }
  size_t dropped() const override { return dropped_; }

 private:
  struct Slot {
    RawFrame raw;
    Frame frame = {};
  };

  // False if Ctrl-C has ended a stream.
  bool await_frame(std::unique_lock<std::mutex>& lock) {
    // A signal handler cannot notify.
    while (ready_.empty() && !ended_ && interrupting_signal() == 0)
      changed_.wait_for(lock, std::chrono::milliseconds(50));
    if (interrupting_signal() != 0 && started_ && endless_) return false;
    throw_if_interrupted();
    return true;
  }

  void publish(const auto& change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  std::unique_ptr<Slot> free_slot() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return ready_.size() < kFramesAhead || abandoned_; });
    if (abandoned_) throw Interrupted();
    if (spare_.empty()) return std::make_unique<Slot>();
    std::unique_ptr<Slot> slot = std::move(spare_.back());
    spare_.pop_back();
    return slot;
  }

  void hand_over(Decoded decoded, std::shared_ptr<video::Soundtrack> sound) {
    std::unique_ptr<Slot> slot = free_slot();
    const double aspect = decoded.picture.pixel_aspect;
    const ImageView pixels = slot->raw.convert(std::move(decoded.picture));
    slot->frame = {decoded.number, pixels, pixels, decoded.time, aspect, std::move(sound)};
    publish([&] {
      // The start boxes are on the first frame, so that one is never dropped.
      if (reading_.live && ready_.size() > (started_ ? 0U : 1U)) {
        spare_.push_back(std::move(ready_.back()));
        ready_.pop_back();
      }
      ready_.push_back(std::move(slot));
    });
  }

  void seek_start(VideoDecoder& decoder) {
    const double time = range_.first_time.value_or(0) - time_tolerance(decoder);
    size_t first = range_.first.value_or(0);
    if (!index_ &&
        (first > kFramesWorthListing || time * decoder.frames_per_second() > kFramesWorthListing)) {
      if (std::optional<video::Index> index = decoder.list_frames(first, time))
        index_ = std::make_shared<video::Index>(std::move(*index));
    }
    if (!index_) return;
    first = std::max<size_t>(first,
                             std::ranges::lower_bound(index_->times, time) - index_->times.begin());
    decoder.go_to(std::min(first, index_->frames - 1), *index_);
  }

  // Calls `take` on each frame from the first to the last.
  void decode_range(VideoDecoder& decoder, const auto& take) {
    if ((range_.first_time || range_.last_time) && !decoder.reader().time())
      throw bad_input("it has no timestamps; give --first and --last as frame numbers");
    seek_start(decoder);
    const double tolerance = time_tolerance(decoder);
    std::optional<size_t> taken;
    for (;;) {
      const size_t number = decoder.number();
      const double time = decoder.reader().time().value_or(0);
      decoded_ = number + 1;
      if (number > range_.last.value_or(number) ||
          time - tolerance > range_.last_time.value_or(time))
        break;
      if (number >= range_.first.value_or(0) && time + tolerance >= range_.first_time.value_or(0)) {
        taken = number;
        take(number);
      }
      if (number == range_.last) break;
      if (decoder.advance()) continue;
      range_.check(decoded_);
      if (taken) return;
      throw bad_input("its last frame is at {:.3f} s, before --first", time);
    }
    if (!taken) throw bad_input("it has no frame between --first and --last");
    look_beyond(decoder, *taken);
  }

  // For total(), and for the sound of the last frames.
  void look_beyond(VideoDecoder& decoder, size_t last) {
    try {
      while (!decoder.is_endless() && decoder.number() - last < range_.step && decoder.advance())
        ++decoded_;
      decoder.reader().complete_sound();
    } catch (const std::runtime_error&) {
      // Damage beyond the range does no harm.
    }
  }

  static Decoded current_frame(VideoDecoder& decoder) {
    return {decoder.number(), decoder.reader().time(), decoder.picture()};
  }

  void decode_forwards(VideoDecoder& decoder) {
    std::optional<size_t> first;
    decode_range(decoder, [&](size_t number) {
      if (!first) first = number;
      if ((number - *first) % range_.step == 0)
        hand_over(current_frame(decoder), decoder.reader().sound());
    });
  }

  void decode_backwards(VideoDecoder& decoder) {
    FrameStack stack;
    size_t last = 0;
    decode_range(decoder, [&](size_t number) {
      last = number;
      // Without a last frame, only the end shows which are on the step.
      if ((range_.last.value_or(number) - number) % range_.step == 0)
        stack.push(current_frame(decoder));
    });
    while (!stack.empty()) {
      Decoded frame = stack.pop();
      if ((last - frame.number) % range_.step == 0) hand_over(std::move(frame), nullptr);
    }
  }

  void decode() {
    try {
      VideoDecoder decoder(input_, reading_, threads_,
                           [this] { return abandoned_ || interrupting_signal() != 0; });
      publish([&] {
        endless_ = decoder.is_endless();
        frames_per_second_ = decoder.frames_per_second();
      });
      range_.reverse ? decode_backwards(decoder) : decode_forwards(decoder);
    } catch (const std::runtime_error& error) {
      // An address may hold a password.
      std::string message = error.what();
      if (!is_address(input_) || message.find(input_) == std::string::npos) throw;
      replace_all(message, input_, "the stream");
      throw std::runtime_error(message);
    }
  }

  void run() noexcept {
    // Its wake-ups then never interrupt the tracker.
    const sched_param none = {};
    if (!reading_.live) sched_setscheduler(0, SCHED_BATCH, &none);
    try {
      naming(video_name(input_), [&] { decode(); });
    } catch (...) {
      error_ = std::current_exception();
    }
    publish([&] { ended_ = true; });
  }

  std::string input_;
  Reading reading_;
  const FrameRange& range_ = reading_.range;
  int threads_;

  // The decoding thread's own, until it has ended.
  std::shared_ptr<const video::Index> index_;
  size_t decoded_ = 0;
  std::exception_ptr error_;

  // The caller's own.
  std::unique_ptr<Slot> current_;
  size_t reached_ = 0, total_ = 0, dropped_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::unique_ptr<Slot>> ready_, spare_;
  double frames_per_second_ = video::kDefaultFramesPerSecond;
  bool endless_ = false, started_ = false, ended_ = false;
  std::atomic<bool> abandoned_ = false;
  std::jthread thread_{[this] { run(); }};  // Last, so that it ends before the rest does.
};

}  // namespace

std::unique_ptr<Frames> open_video(const std::string& input, const Reading& reading, int threads,
                                   std::shared_ptr<const video::Index> index) {
  naming(video_name(input), [&] {
    if (kind_of(input) == video::Source::Kind::kFile && reading.live)
      throw bad_input("--live would drop a file's frames; it is for a camera, a stream or a pipe");
    if (reading.live && reading.range.reverse) throw bad_input("--live cannot go with --reverse");
  });
  return std::make_unique<VideoFrames>(input, reading, threads, std::move(index));
}

}  // namespace faf::io
