// A tracker as Python needs it: any thread may call it, and it makes room for more targets.
#pragma once

#include <sys/types.h>

#include <mutex>

#include "faf/tracker.h"
#include "tools/python/bindings/arguments.h"

namespace faf::python {

// Every method is called with the GIL, and works without it.
class SharedTracker {
 public:
  // Unless `grows`, it keeps to options.max_targets.
  SharedTracker(const Model& model, const Options& options, PixelFormat format, bool grows);
  ~SharedTracker();

  int add(const ImageLike& image, const BoxLike& box);
  void remove(int target);
  void restart(int target, const ImageLike& image, const BoxLike& box);
  void correct(int target, const ImageLike& image, const BoxLike& box);
  std::vector<Result> track(const ImageLike& image);
  State save(const std::optional<std::vector<int>>& targets, const std::string& note);
  std::vector<int> restore(const State& state);

  std::vector<int> targets();
  std::string device();
  int threads();
  Model model();
  Parameters parameters();

 private:
  template <class Work>
  auto alone(Work work);
  void make_room(int more);

  Model chosen_model_, model_;  // They differ after a state of an earlier release.
  Options options_;
  Parameters parameters_;
  PixelFormat format_;
  bool grows_;
  pid_t process_;
  std::mutex mutex_;
  std::unique_ptr<Tracker> tracker_;
};

}  // namespace faf::python
