#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "faf/tracker.h"

namespace faf {
namespace {

bool child_builds_a_tracker(const Model& model, const Options& options) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    std::ignore = Tracker(model, options);
    _exit(0);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST_CASE("a child that is forked while another thread builds a tracker builds its own") {
  const Options options = {.device = {Device::Kind::kCpu}, .threads = 1};
  for (const int delay : {1, 3, 9}) {
    // A model of its own, whose weights no tracker has laid out yet.
    const Model model = Model::load("weights/faf.safetensors");
    std::atomic<bool> started = false;
    const std::jthread builder([&] {
      started = true;
      std::ignore = Tracker(model, options);
    });
    while (!started) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(delay));
    CHECK(child_builds_a_tracker(model, options));
  }
}

}  // namespace
}  // namespace faf
