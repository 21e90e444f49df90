#include "tools/io/progress.h"

#include <unistd.h>

#include <iomanip>
#include <iostream>
#include <sstream>

#include "tools/io/text.h"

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
  std::ostringstream line;
  line << kWipeLine;
  if (done_ > total_) {
    line << done_ << ' ' << unit_;
  } else {
    const size_t filled = kBarCells * done_ / total_;
    const auto left = std::chrono::duration_cast<std::chrono::seconds>((now - started_) / done_ *
                                                                       (total_ - done_))
                          .count();
    line << '[' << std::string(filled, '#') << std::string(kBarCells - filled, '.') << "] " << done_
         << " of " << total_ << ' ' << unit_ << ", " << left / 60 << ':' << std::setfill('0')
         << std::setw(2) << left % 60 << " left";
  }
  std::cerr << line.str();
}

void Progress::say(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  std::cerr << (shown_ ? kWipeLine : "") + one_line(line) + '\n';
}

}  // namespace faf::io
