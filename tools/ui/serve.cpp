#include "tools/ui/serve.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <iostream>
#include <thread>

#include "tools/io/interrupt.h"
#include "tools/io/plugin.h"
#include "tools/io/wording.h"
#include "tools/ui/api.h"

namespace faf::ui {
namespace {

// Without a desktop, xdg-open would start a text browser. If it fails, the address is still
// printed.
void open_in_browser(std::string address) {
  if (!std::getenv("DISPLAY") && !std::getenv("WAYLAND_DISPLAY") && !std::getenv("BROWSER")) return;
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&streams, stream, "/dev/null", O_RDWR, 0);
  // Ctrl-C must not reach the browser, which may have other tabs by then.
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSID);
  std::string program = "xdg-open";
  char* const words[] = {program.data(), address.data(), nullptr};
  posix_spawnp(nullptr, words[0], &streams, &settings, words, environ);
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&streams);
}

}  // namespace

void serve(const track::Job& job, const track::Setup& setup, const Serving& serving) {
  const auto& library = *static_cast<const http::Library*>(io::load_plugin("http", "cpp-httplib"));
  Api api(job, setup, serving.key_file);
  const std::unique_ptr<http::Server> server = library.serve(api, serving.port);
  const std::string origin = faf::format("http://{}:{}", http::kLoopback, server->port());
  std::cerr << faf::format("Keys are saved in {}. Ctrl-C stops the page, which is at\n",
                           io::one_line(api.key_file()));
  std::cout << origin << api.gate().root() << '\n' << std::flush;
  if (serving.open_browser) open_in_browser(origin + api.gate().ticket());
  while (io::interrupting_signal() == 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

}  // namespace faf::ui
