// Makes, uses and destroys 1,000 trackers after a warm-up. Before and after them it prints what the
// process holds: the heap's live bytes, all mapped bytes, threads and open files.
#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <iostream>

#include "tests/library/film.h"

namespace faf::film {
namespace {

void print_holdings() {
  const auto count = [](const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  };
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const struct mallinfo2 heap = mallinfo2();
  std::cout << heap.uordblks + heap.hblkhd << ' ' << pages * getpagesize() << ' '
            << count("/proc/self/task") << ' ' << count("/proc/self/fd") << '\n';
}

void churn(const Model& shared, const Frame& frame, int trackers) {
  for (int i = 0; i < trackers; ++i) {
    // Every fourth has a model of its own.
    const Model model = i % 4 == 3 ? Model::load("weights/histogram.safetensors") : shared;
    Parameters parameters = light(model);
    parameters.first_newton_steps = parameters.first_cg_steps = 1;
    parameters.augmented_samples = parameters.fused_samples = 0;
    Tracker tracker(model, {.device = {Device::Kind::kCpu},
                            .threads = 1 + i % 2,
                            .max_targets = 2,
                            .parameters = parameters});
    tracker.restore(tracker.save(tracker.add(frame.view(), truth(0))));
    tracker.track(frame.view());
  }
}

}  // namespace
}  // namespace faf::film

int main() {
  std::setbuf(stdout, nullptr);  // Its buffer would count.
  try {
    const faf::Model model = faf::Model::builtin();
    const faf::film::Frame frame(0);
    for (const int trackers : {40, 1000}) {
      faf::film::churn(model, frame, trackers);
      faf::film::print_holdings();
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
