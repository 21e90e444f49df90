// Writes the results as `track --keys` does, on a thread of its own.
#pragma once

#include <future>
#include <mutex>

#include "tools/ui/tracking.h"

namespace faf::ui {

struct Export {
  std::string stage = "none";  // Then "waiting", "writing", and "written" or "failed".
  std::filesystem::path path = {};
  double share = 0;  // That is written.
  std::string error = {};
};

// Any thread may use it.
class Exporter {
 public:
  // It borrows all but the folder.
  Exporter(const track::Job& job, const track::Setup& setup, const Tracking& tracking,
           std::filesystem::path folder);
  ~Exporter() { stopping_ = true; }

  // Waits for the tracking, and then writes under a name that is still free. Throws if an export is
  // under way.
  void start(const std::string& format, const keys::Keys& keys, size_t frames);
  Export latest() const;
  // It grows with each change.
  uint64_t version() const { return version_; }

 private:
  void write(const track::Job& job, const keys::Keys& keys, size_t frames);
  void report(const Export& state);

  const track::Job& job_;
  const track::Setup& setup_;
  const Tracking& tracking_;
  std::filesystem::path folder_;
  std::atomic<uint64_t> version_ = 0;
  std::atomic<bool> stopping_ = false;
  mutable std::mutex mutex_;
  Export latest_;
  std::future<void> worker_;  // Its destructor waits.
};

}  // namespace faf::ui
