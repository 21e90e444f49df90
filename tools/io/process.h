// Another program, started without a shell.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <vector>

namespace faf::io {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept { std::swap(number_, other.number_); }
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_ = -1;
};

struct Pipe {
  static Pipe plain();
  // Of sockets, which move large blocks at half of a pipe's cost.
  static Pipe wide();

  Descriptor out_of, into;
};

// A file without a name, in $TMPDIR or else /var/tmp, which is seldom in memory.
Descriptor scratch_file();

// Each stops short only at the end of the file or on an error, and returns the count.
size_t read_fully(int descriptor, std::span<std::byte> bytes);
size_t write_fully(int descriptor, std::span<const std::byte> bytes);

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
