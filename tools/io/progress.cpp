#include "tools/io/progress.h"

#include <unistd.h>

#include <iostream>

#include "tools/io/output_file.h"
#include "tools/io/wording.h"

namespace faf::io {

constexpr const char* kWipeLine = "\r\033[K";

Progress::Progress(size_t total, std::string unit, bool wanted)
    : total_(total), unit_(std::move(unit)), shown_(wanted && isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (shown_) std::cerr << kWipeLine;
}

void Progress::advance(size_t steps) {
  constexpr size_t kBarCells = 24;
  if (!shown_) return;
  const std::scoped_lock lock(mutex_);
  done_ += steps;
  const Clock::time_point now = Clock::now();
  if (done_ == 0 || now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;
  if (done_ > total_) {
    std::cerr << faf::format("{}{} {}", kWipeLine, done_, unit_);
    return;
  }
  const std::string filled(kBarCells * done_ / total_, '#');
  const auto left = (now - started_) / done_ * (total_ - done_) / std::chrono::seconds(1);
  std::cerr << faf::format("{}[{:.<{}}] {} of {} {}, {}:{:02} left", kWipeLine, filled, kBarCells,
                           done_, total_, unit_, left / 60, left % 60);
}

void Progress::say(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  if (shown_) std::cerr << kWipeLine;
  io::say(line);
}

}  // namespace faf::io
