// Ctrl-C as an error that comes between two frames, so that a run can close its files.
#pragma once

#include <stdexcept>

namespace faf::io {

struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

// From now on the first SIGINT, SIGTERM or SIGHUP is only noted, and a second ends the process. A
// write to a closed pipe or past a size limit fails, instead of raising a signal.
void catch_interrupts();
// The signal that was noted, or 0.
int interrupting_signal();
void throw_if_interrupted();

}  // namespace faf::io
