#include "tools/python/bindings/shared_tracker.h"

#include <unistd.h>

#include <algorithm>
#include <stdexcept>

namespace faf::python {

SharedTracker::SharedTracker(const Model& model, const Options& options, PixelFormat format,
                             bool grows)
    : model_(model), options_(options), format_(format), grows_(grows), process_(getpid()) {
  const nb::gil_scoped_release released;
  tracker_ = std::make_unique<Tracker>(model, options);
}

SharedTracker::~SharedTracker() {
  // A forked child would wait for threads that only its parent has.
  if (getpid() != process_) static_cast<void>(tracker_.release());
}

// The GIL goes first, so that a thread which waits for its turn stops no other.
template <class Work>
auto SharedTracker::alone(Work work) {
  if (getpid() != process_)
    throw std::runtime_error("a tracker does not survive fork(): make it in the child process");
  const nb::gil_scoped_release released;
  const std::lock_guard lock(mutex_);
  return work();
}

// Moves the targets to a larger tracker, under the same numbers.
void SharedTracker::make_room(int more) {
  const int wanted = static_cast<int>(targets_.size()) + more;
  if (!grows_ || wanted <= options_.max_targets) return;
  Options options = options_;
  options.max_targets = std::max(wanted, std::min(2 * options.max_targets, kMaxTargets));
  auto larger = std::make_unique<Tracker>(model_, options);
  // restore() takes the lowest free number, so stand-ins hold the unused ones meanwhile.
  std::vector<int> unused;
  for (const int target : targets_) {
    const State state = tracker_->save(target);
    for (int number = 0; (number = larger->restore(state).front()) < target;)
      unused.push_back(number);
  }
  for (const int number : unused) larger->remove(number);
  tracker_ = std::move(larger);
  options_.max_targets = options.max_targets;
}

int SharedTracker::add(const ImageLike& image, const BoxLike& box) {
  Frame frame(image, format_);
  const Box start = to_box(box);
  return alone([&] {
    make_room(1);
    const int target = tracker_->add(frame.view(), start);
    targets_.insert(target);
    return target;
  });
}

void SharedTracker::remove(int target) {
  alone([&] {
    tracker_->remove(target);
    targets_.erase(target);
  });
}

void SharedTracker::restart(int target, const ImageLike& image, const BoxLike& box) {
  Frame frame(image, format_);
  const Box start = to_box(box);
  alone([&] { tracker_->restart(target, frame.view(), start); });
}

void SharedTracker::correct(int target, const ImageLike& image, const BoxLike& box) {
  Frame frame(image, format_);
  const Box truth = to_box(box);
  alone([&] { tracker_->correct(target, frame.view(), truth); });
}

std::vector<Result> SharedTracker::track(const ImageLike& image) {
  Frame frame(image, format_);
  return alone([&] {
    const std::span<const Result> results = tracker_->track(frame.view());
    return std::vector(results.begin(), results.end());
  });
}

State SharedTracker::save(const std::optional<std::vector<int>>& targets, const std::string& note) {
  return alone([&] {
    return tracker_->save(targets.value_or(std::vector(targets_.begin(), targets_.end())), note);
  });
}

std::vector<int> SharedTracker::restore(const State& state) {
  return alone([&] {
    make_room(state.targets());
    std::vector<int> targets = tracker_->restore(state);
    targets_.insert(targets.begin(), targets.end());
    return targets;
  });
}

std::vector<int> SharedTracker::targets() {
  return alone([&] { return std::vector(targets_.begin(), targets_.end()); });
}

std::string SharedTracker::device() {
  return alone([&] { return tracker_->device_name(); });
}

int SharedTracker::threads() {
  return alone([&] { return tracker_->threads(); });
}

}  // namespace faf::python
