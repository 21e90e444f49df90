// A bar that rewrites itself on a terminal, and is wiped when the run ends in any way.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace faf::io {

class Progress {
 public:
  // A total of 0 is unknown. Nothing shows unless standard error is a terminal.
  Progress(size_t total, std::string unit, bool wanted = true);
  ~Progress();

  // These may be called from any thread.
  void advance(size_t steps = 1);
  // A line of its own on standard error, above the bar.
  void say(const std::string& line);

 private:
  using Clock = std::chrono::steady_clock;

  size_t total_;
  std::string unit_;
  bool shown_;
  std::mutex mutex_;
  size_t done_ = 0;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_;
};

}  // namespace faf::io
