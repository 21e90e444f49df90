#include "tools/io/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "tools/io/file.h"
#include "tools/io/interrupt.h"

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

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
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

bool await_room(int descriptor) {
  // The signal may go to another thread, so no wait is endless.
  constexpr int kPatienceMs = 400;
  for (pollfd wanted = {descriptor, POLLOUT, 0};;) {
    const bool last_chance = interrupting_signal() != 0;
    const int ready = poll(&wanted, 1, kPatienceMs);
    if (ready > 0 || (ready < 0 && errno != EINTR)) return true;
    if (last_chance) return false;
  }
}

size_t read_fully(int descriptor, std::span<std::byte> bytes) {
  return transfer(read, descriptor, bytes);
}

size_t write_fully(int descriptor, std::span<const std::byte> bytes) {
  struct stat status = {};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
    return transfer(write, descriptor, bytes);
  // A pipe with any room takes PIPE_BUF bytes without a wait.
  size_t done = 0;
  while (done < bytes.size() && await_room(descriptor)) {
    const ssize_t count =
        write(descriptor, &bytes[done], std::min<size_t>(bytes.size() - done, PIPE_BUF));
    if (count < 0 && errno != EINTR && errno != EAGAIN) return done;
    done += std::max<ssize_t>(count, 0);
  }
  errno = EINTR;
  return done;
}

}  // namespace faf::io
