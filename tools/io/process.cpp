#include "tools/io/process.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace faf::io {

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
