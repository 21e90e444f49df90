#include "tools/io/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <system_error>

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

Process::Process(const std::vector<std::string>& command, int input, int output, int errors) {
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = const_cast<char*>(command[i].c_str());
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, errors, STDERR_FILENO);
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&id_, words[0], &streams, &settings, words.data(), environ);
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&streams);
  if (error == ENOENT)
    throw std::runtime_error("it needs the program " + command[0] + ", which is not on the PATH");
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);
}

Process::~Process() {
  kill();
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Process::kill() const { ::kill(-id_, SIGKILL); }

// Only the destructor reaps it, so that kill() can never hit another process with its number.
bool Process::succeeded() const {
  siginfo_t end = {};
  while (waitid(P_PID, id_, &end, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
  }
  return end.si_code == CLD_EXITED && end.si_status == 0;
}

}  // namespace faf::io
