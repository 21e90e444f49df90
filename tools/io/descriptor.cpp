#include "tools/io/descriptor.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/io/file.h"

namespace faf::io {
namespace {

template <class Byte>
size_t transfer(auto call, int descriptor, std::span<Byte> bytes) {
  size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = call(descriptor, bytes.data() + done, bytes.size() - done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    done += count;
  }
  return done;
}

Pipe from_ends(int result, const int* ends) {
  if (result != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Pipe Pipe::plain() {
  int ends[2];
  return from_ends(pipe2(ends, O_CLOEXEC), ends);
}

Pipe Pipe::wide() {
  int ends[2];
  Pipe pipe = from_ends(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), ends);
  const int bytes = 4 << 20;  // The system may grant less.
  setsockopt(pipe.into.get(), SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes);
  return pipe;
}

Descriptor scratch_file() {
  const char* const chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
  std::string name = folder + "/faftrack-XXXXXX";
  Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (file.get() < 0) throw system_file_error(folder);
  unlink(name.c_str());
  return file;
}

size_t read_fully(int descriptor, std::span<std::byte> bytes) {
  return transfer(read, descriptor, bytes);
}

size_t write_fully(int descriptor, std::span<const std::byte> bytes) {
  return transfer(write, descriptor, bytes);
}

}  // namespace faf::io
