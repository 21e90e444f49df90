#include "tools/ui/footage.h"

#include "tools/io/file.h"
#include "tools/io/video_frames.h"
#include "tools/track/input.h"
#include "tools/video/library.h"

namespace faf::ui {
namespace {

constexpr size_t kMostKeptBytes = size_t{32} << 20U;
// A step back decodes from the key frame again, and so keeps this many frames for the next steps.
constexpr size_t kStepsBack = 12;

}  // namespace

Footage::Footage(const track::Job& job, int threads) : upright_(job.reading.upright) {
  if (std::filesystem::is_directory(job.input)) {
    images_ = track::Input(job, job.reading, threads, false).folder().frames;
  } else if (std::filesystem::is_regular_file(job.input)) {
    video_.emplace(job.input, job.reading, threads);
  } else {
    throw io::file_error(io::video_name(job.input), "it is not a video file or a folder of images");
  }
  decode(0, false);
}

double Footage::frames_per_second() const {
  const double stated = video_ ? video_->facts().frames_per_second : 0;
  return stated > 0 ? stated : video::kDefaultFramesPerSecond;
}

std::optional<std::string> Footage::picture(size_t frame) {
  const std::scoped_lock lock(mutex_);
  const size_t before = std::exchange(asked_, frame);
  forget_far_from(frame);
  if (!recent_.contains(frame)) {
    const bool steps_back = frame < before && before - frame <= kStepsBack;
    const size_t also = steps_back ? std::min(frame - key_frame_for(frame), kStepsBack) : 0;
    for (size_t next = frame - also; next <= frame; ++next)
      if (!decode(next, true)) return std::nullopt;
  }
  return recent_.at(frame);
}

std::string Footage::glimpse(size_t frame) {
  ++glimpses_waiting_;
  const std::scoped_lock lock(mutex_);
  --glimpses_waiting_;
  const size_t key_frame = key_frame_for(frame);
  forget_far_from(frame);
  if (!recent_.contains(key_frame)) decode(key_frame, false);
  return recent_.at(key_frame);
}

size_t Footage::key_frame_for(size_t frame) const {
  return video_ ? video_->key_frame_for(frame) : frame;
}

bool Footage::decode(size_t frame, bool may_give_way) {
  if (video_) {
    std::unique_lock seeking(seeking_, std::defer_lock);
    if (std::exchange(decoded_, frame) + 1 != frame) seeking.lock();
    if (!video_->read(frame, image_, [&] { return may_give_way && glimpses_waiting_ > 0; }))
      return false;
  } else {
    const std::filesystem::path& path = images_[frame];
    io::naming(path, [&] { io::decode_image(io::read_file(path), image_, upright_); });
  }
  if (size_.width == 0) size_ = {nullptr, image_.width, image_.height};
  io::check_same_size(faf::format("frame {}", frame), image_.view(), size_);
  recent_[frame] = io::encode_jpeg(image_);
  return true;
}

void Footage::forget_far_from(size_t frame) {
  size_t bytes = 0;
  for (const auto& [number, jpeg] : recent_) bytes += jpeg.size();
  while (bytes > kMostKeptBytes) {
    const auto [first, last] = std::pair(recent_.begin(), std::prev(recent_.end()));
    const auto farthest = first->first + last->first < 2 * frame ? first : last;
    bytes -= farthest->second.size();
    recent_.erase(farthest);
  }
}

}  // namespace faf::ui
