// Eight trackers on eight threads share two models, the frames and a state. Built with
// ThreadSanitizer. With the argument "race", two threads use one tracker, which it must report.
#include <atomic>
#include <iostream>
#include <latch>
#include <thread>

#include "tests/library/film.h"

namespace faf::film {
namespace {

constexpr int kTrackers = 8;
constexpr int kFrames = 5;
const Device kCpu = {Device::Kind::kCpu};

// Three targets on two threads: two get a thread each, and then both work on the third.
std::vector<Result> work(const Model& model, const State& shared,
                         const std::vector<Frame>& frames) {
  Tracker tracker(model,
                  {.device = kCpu, .threads = 2, .max_targets = 3, .parameters = light(model)});
  tracker.add(frames[0].view(), truth(0, 1));
  tracker.restore(shared);
  std::atomic<int> side_jobs = 0;
  const SideWork side_work = {3, [&](int) { ++side_jobs; }};
  std::vector<Result> all;
  for (int frame = 1; frame < kFrames; ++frame) {
    for (const Result& result : tracker.track(frames[frame].view(), side_work))
      all.push_back(result);
    if (frame == 1) tracker.correct(0, frames[1].view(), truth(1, 1));
    if (frame == 2) tracker.restore(tracker.save(0));
  }
  return side_jobs == side_work.count * (kFrames - 1) ? all : std::vector<Result>{};
}

Tracker started(const Model& model) {
  Tracker tracker(model, {.device = kCpu, .threads = 1, .parameters = light(model)});
  tracker.add(Frame(0).view(), truth(0));
  return tracker;
}

bool trackers_agree() {
  std::vector<Frame> frames;
  while (frames.size() < kFrames) frames.emplace_back(frames.size());
  const State states[] = {started(Model::builtin()).save(0),
                          started(Model::builtin_histogram()).save(0)};
  // These are new, so the threads also meet in packing the weights and in hashing them.
  const Model models[] = {Model::load("weights/faf.safetensors"),
                          Model::load("weights/histogram.safetensors")};
  std::vector<Result> paths[kTrackers];
  std::latch ready(kTrackers);
  std::vector<std::jthread> threads(kTrackers);
  for (int i = 0; i < kTrackers; ++i) {
    threads[i] = std::jthread([&, i] {
      ready.arrive_and_wait();
      paths[i] = work(models[i % 2], states[i % 2], frames);
    });
  }
  threads.clear();
  int agreeing = 0;
  for (int i = 0; i < kTrackers; ++i) agreeing += same(paths[i], paths[i % 2]) ? 1 : 0;
  std::cout << agreeing << " trackers agree\n";
  return agreeing == kTrackers;
}

void race() {
  Tracker tracker = started(Model::builtin_histogram());
  const Frame frame(1);
  const std::jthread other([&] { tracker.track(frame.view()); });
  tracker.track(frame.view());
}

}  // namespace
}  // namespace faf::film

int main(int argc, char** argv) {
  try {
    if (argc == 1) return faf::film::trackers_agree() ? 0 : 1;
    if (argv[1] == std::string("race")) faf::film::race();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
