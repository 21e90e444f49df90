#pragma once

#include "faf/tracker.h"
#include "kernels/cpu/thread_pool.h"
#include "runtime/model_content.h"
#include "runtime/trackers/algorithm.h"

namespace faf {

struct Tracker::Parts {
  Parts(Model tracked_with, const Options& wanted);

  int slots() const { return static_cast<int>(images.size()); }
  // These two throw std::invalid_argument if there is no such target, or too little room.
  int video_of(int target) const;
  void require_room(int targets, int video) const;
  int lowest_free_slot() const;

  const Model model;
  Options options;  // With the device that was taken, so that a tracker stays on it as it grows.
  ops::cpu::ThreadPool pool;
  std::unique_ptr<runtime::Backend> backend;
  std::unique_ptr<runtime::Algorithm> algorithm;
  std::vector<runtime::Image> images;  // For each video.
  std::vector<Result> results;
};

}  // namespace faf
