// Fills the stretches between keys on a thread of its own, those of the latest edit first.
#pragma once

#include <condition_variable>
#include <future>
#include <mutex>

#include "tools/keys/filler.h"
#include "tools/ui/footage.h"

namespace faf::ui {

struct Progress {
  enum class Stage { kWaiting, kRunning, kFilled, kFailed };

  Stage stage = Stage::kWaiting;
  size_t frames = 0;  // Of the stretch.
  // Until it is filled: the forward pass's results, and then perhaps those of an earlier stretch
  // from the same key.
  keys::Filled results = {};
  size_t followed = 1;    // How many of them are its own.
  size_t steps_left = 0;  // In both directions.
  std::string error = {};

  bool is_pending() const { return stage == Stage::kWaiting || stage == Stage::kRunning; }
};

// Any thread may use it.
class Tracking {
 public:
  using ProgressOf = std::function<const Progress&(const keys::Stretch&)>;

  // It borrows all three. Throws if no tracker can be made.
  Tracking(const track::Job& job, const track::Setup& setup, Footage& footage);
  ~Tracking();

  // Starts on these keys' new stretches, and stops work on any that they no longer have.
  void want(const keys::Keys& keys);
  // `look` may ask about the stretches of the keys last wanted, which hold still meanwhile.
  void inspect(const std::function<void(const ProgressOf&)>& look) const;
  // The wanted stretches that are filled, or nothing while some are pending.
  std::optional<std::map<keys::Stretch, keys::Filled>> settled() const;
  // It grows with each change.
  uint64_t version() const { return version_; }

 private:
  struct Task : Progress {
    bool wanted = true;
    uint64_t edit = 0;  // The latest that made it wanted.
  };
  using Entry = std::pair<const keys::Stretch, Task>;
  using Lock = std::unique_lock<std::mutex>;

  Task new_task(const keys::Stretch& stretch) const;
  void forget_unwanted();
  void enqueue(Entry& entry);
  void work();
  void fill_most_urgent(size_t depth, Lock& lock);
  bool take_step(Entry& entry, const keys::Step& step, size_t depth);

  const track::Job& job_;
  const track::Setup& setup_;
  Footage& footage_;
  // A long stretch pauses, and keeps its tracker, while the second does a newer one.
  std::array<std::optional<keys::Filler>, 2> fillers_;
  std::atomic<uint64_t> version_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::map<keys::Stretch, Task> tasks_;
  std::multimap<std::pair<uint64_t, int64_t>, Entry*, std::greater<>> waiting_;  // By urgency.
  uint64_t edits_ = 0;
  bool stopping_ = false;
  std::future<void> worker_;  // Its destructor waits.
};

}  // namespace faf::ui
