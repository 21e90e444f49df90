#include "tools/io/interrupt.h"

#include <atomic>
#include <csignal>

namespace faf::io {
namespace {

std::atomic<int> noted_signal = 0;

}  // namespace

void catch_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int signal) { noted_signal = signal; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // For nohup.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

int interrupting_signal() { return noted_signal; }

void throw_if_interrupted() {
  if (noted_signal != 0) throw Interrupted();
}

}  // namespace faf::io
