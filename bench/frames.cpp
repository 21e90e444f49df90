// The public API, on frames in host memory.
#include <algorithm>
#include <chrono>

#include "bench/bench.h"
#include "bench/clip.h"
#include "bench/roofline.h"

namespace faf::bench {
namespace {

struct Job {
  std::string name;
  Clip clip = {};
  int targets = 1;
  std::optional<Box> start = {};  // The scene's target if empty.
  Parameters parameters = {};
  int warm_up = kWarmUpFrames;
  int frames = 500;
};

std::string percentiles(std::vector<double> milliseconds) {
  std::ranges::sort(milliseconds);
  return faf::format("p50 {:.3f} ms, p99 {:.3f} ms", milliseconds[milliseconds.size() / 2],
                     milliseconds[milliseconds.size() * 99 / 100]);
}

void time_frames(benchmark::State& state, Options options, const Job& job) {
  const Clip& clip = job.clip;
  const bool on_gpu = options.device.kind == Device::Kind::kCuda;
  options.parameters = job.parameters;
  const Model model = Model::named(std::string(job.parameters.tracker));
  // The first tracker also brings the context and the kernels' code.
  if (on_gpu) Tracker(model, options).add(clip.image(0), clip.truth(0));
  const size_t free_before = on_gpu ? free_gpu_bytes() : 0;
  options.max_targets = job.targets;
  Tracker tracker(model, options);
  // The tiles' targets start on different frames, so their filter updates are spread out too.
  const int tiles = clip.across * clip.across;
  int step = 0;
  for (int i = 0; i < job.targets; ++i) {
    if (i % tiles > 0) tracker.track(clip.image(++step));
    tracker.add(clip.image(step), job.start.value_or(clip.truth(step, i % tiles)));
  }
  while (step < job.warm_up) tracker.track(clip.image(++step));

  Box box = {};
  std::vector<double> milliseconds;
  for ([[maybe_unused]] const auto iteration : state) {
    const ImageView image = clip.image(++step);
    const auto started = std::chrono::steady_clock::now();
    box = tracker.track(image).back().box;
    milliseconds.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - started)
            .count());
  }
  if (!job.start && demo::overlap(box, clip.truth(step, tiles - 1)) < 0.5F)
    throw std::runtime_error("the target was lost");
  state.counters[kRuns] = job.targets;
  state.SetLabel(
      percentiles(milliseconds) +
      (on_gpu ? ", " + std::to_string((free_before - free_gpu_bytes()) / 1000000) + " MB" : ""));
}

void time_first_frame(benchmark::State& state, const Options& options) {
  const Clip clip;
  Tracker tracker(Model::builtin(), options);
  tracker.remove(tracker.add(clip.image(0), clip.truth(0)));
  for ([[maybe_unused]] const auto iteration : state)
    tracker.remove(tracker.add(clip.image(0), clip.truth(0)));
}

void add_job(const Options& options, const std::string& device, const Job& job) {
  add("frame/" + job.name, device, [=](benchmark::State& state) {
    time_frames(state, options, job);
  })->Iterations(job.frames);
}

void add_usual(const Options& options, const std::string& device) {
  add_job(options, device, {"one target"});
  add("frame/first", device, [=](benchmark::State& state) {
    time_first_frame(state, options);
  })->Iterations(3);
}

void add_unusual(const Options& options, const std::string& device) {
  const Job jobs[] = {
      {.name = "fast preset", .parameters = Parameters::preset("fast")},
      {.name = "histogram tracker", .parameters = Parameters::preset("refined")},
      {.name = "lost throughout",
       .start = Box{300, 200, 20, 20},
       .parameters = {.not_found_score = 1, .following_logit = 100},
       .warm_up = 3,
       .frames = 50},
      {.name = "paper preset", .parameters = Parameters::preset("paper"), .frames = 100},
      {"240p", {{426, 240}}},
      {"4K", {{3840, 2160}, 6}},
      {.name = "4K, target fills the frame",
       .clip = {{3840, 2160}, 6},
       .start = Box{0, 0, 3840, 2160}},
      {.name = "10-pixel target", .start = Box{300, 200, 10, 10}},
      // Any second peak is then a hard negative.
      {.name = "hard negatives throughout",
       .parameters = {.not_found_score = -1, .hard_negative_ratio = 0}}};
  for (const Job& job : jobs) add_job(options, device, job);
}

}  // namespace

void add_frames() {
  const Device cpu = {Device::Kind::kCpu};
  add_usual({.device = cpu, .threads = 1}, "cpu, 1 thread");
  add_usual({.device = cpu, .threads = 2}, "cpu, 2 threads");
  add_usual({.device = cpu, .threads = 1, .exact_cpu = true}, "cpu exact, 1 thread");
  add_unusual({.device = cpu, .threads = 1}, "cpu, 1 thread");
  add_job({.device = cpu, .threads = 2}, "cpu, 2 threads",
          {.name = "each of 32 targets", .targets = 32, .warm_up = 130, .frames = 20});
  if (!has_gpu()) return;
  const Options gpu = {.device = {Device::Kind::kCuda}};
  add_usual(gpu, "cuda");
  add_job(
      gpu, "cuda",
      {.name = "each of 64 targets", .clip = {{240, 135}, 30, 8}, .targets = 64, .frames = 200});
  add_unusual(gpu, "cuda");
}

}  // namespace faf::bench
