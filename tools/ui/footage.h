// A video's or a folder's frames as JPEG, in any order and from any thread.
#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "tools/io/video_file.h"
#include "tools/track/job.h"

namespace faf::ui {

class Footage {
 public:
  Footage(const track::Job& job, int threads);

  size_t frames() const { return video_ ? video_->frames() : images_.size(); }
  // Without pixels.
  const ImageView& size() const { return size_; }
  double frames_per_second() const;
  // Empty for a video.
  const std::vector<std::filesystem::path>& images() const { return images_; }

  // Empty if it gave way to a glimpse, which means that the user has moved on.
  std::optional<std::string> picture(size_t frame);
  // The latest frame up to this one that is quick to decode.
  std::string glimpse(size_t frame);
  // Returns once no jump is being decoded.
  void await_seek() { const std::scoped_lock lock(seeking_); }

 private:
  size_t key_frame_for(size_t frame) const;
  bool decode(size_t frame, bool may_give_way);
  void forget_far_from(size_t frame);

  bool upright_;
  std::vector<std::filesystem::path> images_;
  std::optional<io::VideoFile> video_;
  ImageView size_ = {};
  std::atomic<int> glimpses_waiting_ = 0;
  std::mutex seeking_;

  std::mutex mutex_;
  io::Image image_;
  std::map<size_t, std::string> recent_;
  size_t asked_ = 0, decoded_ = 0;  // The latest of each.
};

}  // namespace faf::ui
