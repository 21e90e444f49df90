#include "tools/python/bindings/shared_tracker.h"

#include <unistd.h>

#include <stdexcept>

#include "tools/python/bindings/gil.h"

namespace faf::python {

SharedTracker::SharedTracker(const Model& model, const Options& options, PixelFormat format,
                             bool grows)
    : chosen_model_(model),
      model_(model),
      options_(options),
      parameters_(options.parameters.value_or(model.parameters())),
      format_(format),
      grows_(grows),
      process_(getpid()) {
  const WithoutGil released;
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
  const WithoutGil released;
  const std::lock_guard lock(mutex_);
  return work();
}

void SharedTracker::make_room(int more) {
  if (grows_) tracker_->reserve(static_cast<int>(tracker_->targets().size()) + more);
}

int SharedTracker::add(const ImageLike& image, const BoxLike& box) {
  Frame frame(image, format_);
  const Box start = to_box(box);
  return alone([&] {
    make_room(1);
    return tracker_->add(frame.view(), start);
  });
}

void SharedTracker::remove(int target) {
  alone([&] { tracker_->remove(target); });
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
  return alone([&] { return tracker_->save(targets.value_or(tracker_->targets()), note); });
}

std::vector<int> SharedTracker::restore(const State& state) {
  return alone([&] {
    const Model saved_with = chosen_model_.resuming(state);
    if (saved_with.fingerprint() == model_.fingerprint() || !tracker_->targets().empty()) {
      make_room(state.targets());
      return tracker_->restore(state);
    }
    // An empty tracker of a built-in model changes to the release of it that saved the state.
    Options options = options_;
    options.parameters = options.parameters.value_or(state.parameters());
    if (grows_) options.max_targets = state.targets();
    auto other = std::make_unique<Tracker>(saved_with, options);
    std::vector<int> targets = other->restore(state);
    tracker_ = std::move(other);
    model_ = saved_with;
    parameters_ = *options.parameters;
    return targets;
  });
}

std::vector<int> SharedTracker::targets() {
  return alone([&] { return tracker_->targets(); });
}

Model SharedTracker::model() {
  return alone([&] { return model_; });
}

Parameters SharedTracker::parameters() {
  return alone([&] { return parameters_; });
}

std::string SharedTracker::device() {
  return alone([&] { return tracker_->device_name(); });
}

int SharedTracker::threads() {
  return alone([&] { return tracker_->threads(); });
}

}  // namespace faf::python
