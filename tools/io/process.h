// Another program, started without a shell.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace faf::io {

// It has a process group of its own, so that Ctrl-C reaches it only through its parent.
class Process {
 public:
  // The three are its standard streams.
  Process(const std::vector<std::string>& command, int input, int output, int errors);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // From any thread.
  void kill() const;
  // Waits for its end.
  bool succeeded() const;

 private:
  pid_t id_ = 0;
};

}  // namespace faf::io
