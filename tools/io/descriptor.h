// Open files and pipes.
#pragma once

#include <span>
#include <utility>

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

// A file without a name, in $TMPDIR or else /var/tmp, which is seldom in memory.
Descriptor scratch_file();

// Waits until a little can be written at once. False if the reader has stalled after Ctrl-C.
bool await_room(int descriptor);

// Each stops short only at the end of the file or on an error, and returns the count. A write also
// gives up as await_room does, with errno at EINTR.
size_t read_fully(int descriptor, std::span<std::byte> bytes);
size_t write_fully(int descriptor, std::span<const std::byte> bytes);

}  // namespace faf::io
