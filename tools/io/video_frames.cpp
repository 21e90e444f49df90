#include "tools/io/video_frames.h"

#include <sched.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "tools/io/file.h"
#include "tools/io/interrupt.h"
#include "tools/io/video_decoder.h"

namespace faf::io {
namespace {

// Frames on disk, last in and first out, as no decoder runs backwards.
class FrameStack {
 public:
  void push(const RawFrame& frame) {
    write(frame.bytes());
    write(std::as_bytes(std::span(&frame.format(), 1)));
  }
  void pop(RawFrame& frame) {
    RawFormat format = {};
    take(std::as_writable_bytes(std::span(&format, 1)));
    take(frame.reset(format));
  }

 private:
  static void check(bool done) {
    if (!done) throw system_file_error("the frames for --reverse, in $TMPDIR or /var/tmp");
  }
  void write(std::span<const std::byte> bytes) {
    check(write_fully(file_.get(), bytes) == bytes.size());
    size_ += std::ssize(bytes);
  }
  void take(std::span<std::byte> bytes) {
    size_ -= std::ssize(bytes);
    lseek(file_.get(), size_, SEEK_SET);
    check(read_fully(file_.get(), bytes) == bytes.size());
  }

  Descriptor file_ = scratch_file();
  off_t size_ = 0;
};

class VideoFrames final : public Frames {
 public:
  VideoFrames(const std::string& input, const Reading& reading, int threads)
      : input_(input), range_(reading.range), decoder_(input, reading, threads) {}
  ~VideoFrames() override {
    publish([&] { abandoned_ = true; });
    decoder_.stop();
  }

  const Frame* next() override {
    std::unique_lock lock(mutex_);
    released_ = given_;
    changed_.notify_all();
    await_frame(lock);
    if (filled_ > given_) return &slots_[given_++ % slots_.size()].frame;
    if (error_) throw file_error(video_name(input_), without_address(*error_));
    total_ = decoder_.frames_read();
    return nullptr;
  }

  int cores_wanted() override {
    // H.264 of about this size takes a core as long as tracking takes two.
    constexpr int kPixelsPerCore = 700'000;
    std::unique_lock lock(mutex_);
    await_frame(lock);
    return slots_[0].frame.pixels.width * slots_[0].frame.pixels.height / kPixelsPerCore;
  }

  size_t total() const override { return total_; }
  double frames_per_second() const override { return frames_per_second_; }

 private:
  struct Slot {
    RawFrame raw;
    Frame frame = {};
  };

  std::string without_address(std::string message) const {
    const size_t at = is_address(input_) ? message.find(input_) : std::string::npos;
    return at == std::string::npos ? message : message.replace(at, input_.size(), "the stream");
  }

  void await_frame(std::unique_lock<std::mutex>& lock) {
    // A signal handler cannot notify.
    const auto ready = [&] { return filled_ > given_ || ended_; };
    while (!changed_.wait_for(lock, std::chrono::milliseconds(50), ready)) throw_if_interrupted();
    throw_if_interrupted();
  }

  void publish(const auto& change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  RawFrame& free_slot() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return filled_ - released_ < slots_.size() || abandoned_; });
    if (abandoned_) throw Interrupted();
    return slots_[filled_ % slots_.size()].raw;
  }

  void hand_over(size_t number) {
    Slot& slot = slots_[filled_ % slots_.size()];
    const ImageView pixels = slot.raw.convert();
    slot.frame = {number, pixels, pixels};
    if (filled_ == 0) frames_per_second_ = decoder_.frames_per_second();
    publish([&] { ++filled_; });
  }

  // Calls `take` with the number of each frame from the first to the last, which is in free_slot().
  void decode_range(const auto& take) {
    for (size_t number = 0; number <= range_.last.value_or(SIZE_MAX); ++number) {
      if (!decoder_.read(free_slot())) return range_.check(number);
      if (number >= range_.first.value_or(0)) take(number);
    }
    try {
      decoder_.read(free_slot());  // For total().
    } catch (const std::runtime_error&) {
      // Damage beyond the range does no harm.
    }
    decoder_.stop();
  }

  void decode_forwards() {
    decode_range([&](size_t number) {
      if ((number - range_.first.value_or(0)) % range_.step == 0) hand_over(number);
    });
  }

  void decode_backwards() {
    FrameStack stack;
    // Without a last frame, only the end shows which are on the step.
    const size_t kept = range_.last ? range_.step : 1;
    size_t last = 0;
    decode_range([&](size_t number) {
      last = number;
      if ((range_.last.value_or(number) - number) % kept == 0) stack.push(free_slot());
    });
    for (size_t back = 0; back <= last - range_.first.value_or(0); back += kept) {
      stack.pop(free_slot());
      if (back % range_.step == 0) hand_over(last - back);
    }
  }

  void decode() noexcept {
    // Its wake-ups then never interrupt the tracker.
    const sched_param none = {};
    sched_setscheduler(0, SCHED_BATCH, &none);
    try {
      range_.reverse ? decode_backwards() : decode_forwards();
    } catch (const std::exception& error) {
      error_ = error.what();
    }
    publish([&] { ended_ = true; });
  }

  std::string input_;
  FrameRange range_;
  VideoDecoder decoder_;
  std::array<Slot, 4> slots_;
  double frames_per_second_ = 0;
  size_t total_ = 0;
  std::optional<std::string> error_;

  std::mutex mutex_;
  std::condition_variable changed_;
  size_t filled_ = 0, given_ = 0, released_ = 0;  // Counts of frames.
  bool ended_ = false, abandoned_ = false;
  std::jthread thread_{[this] { decode(); }};  // Last, so that it ends before the rest does.
};

}  // namespace

std::unique_ptr<Frames> open_video(const std::string& input, const Reading& reading, int threads) {
  return naming(video_name(input), [&] {
    if (input != "-" && !is_address(input) && !std::filesystem::exists(input))
      throw std::runtime_error("no such file or folder");
    return std::make_unique<VideoFrames>(input, reading, threads);
  });
}

std::string video_name(const std::string& input) {
  if (input == "-") return "standard input";
  if (!is_address(input)) return input;
  std::string name = input;
  const size_t start = name.find("://") + 3;
  if (const size_t at = name.rfind('@'); at != std::string::npos) name.erase(start, at + 1 - start);
  return name.substr(0, name.find('?'));
}

}  // namespace faf::io
