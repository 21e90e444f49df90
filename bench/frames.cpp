// The public API on the rendered scene, with the frames already decoded.
#include "bench/bench.h"
#include "faf/tracker.h"
#include "runtime/backends/backends.h"
#include "tools/demo/scene.h"

namespace faf::bench {
namespace {

constexpr demo::Scene kScene = {640, 480};
constexpr int kSceneFrames = 60;
constexpr int kWarmUpFrames =
    220;  // Fills the sample memory, so that updates have their full cost.
constexpr int kTimedFrames = 200;

// The scene, played forwards and backwards without end.
int scene_frame(int step) {
  return std::abs((step + kSceneFrames - 1) % (2 * kSceneFrames - 2) - kSceneFrames + 1);
}

ImageView image(int step) {
  static std::vector<io::Image> frames;
  while (frames.size() < kSceneFrames)
    frames.push_back(kScene.render(static_cast<int>(frames.size())));
  return frames[scene_frame(step)].view();
}

void time_frames(benchmark::State& state, const Options& options) {
  Tracker tracker(Model::builtin(), options);
  tracker.add(image(0), kScene.truth(0));
  int step = 0;
  while (step < kWarmUpFrames) tracker.track(image(++step));
  Box box = {};
  for ([[maybe_unused]] const auto iteration : state) box = tracker.track(image(++step))[0].box;
  if (demo::overlap(box, kScene.truth(scene_frame(step))) < 0.5F)
    state.SkipWithError("the target was lost");
}

void time_first_frame(benchmark::State& state, const Options& options) {
  Tracker tracker(Model::builtin(), options);
  tracker.remove(tracker.add(image(0), kScene.truth(0)));
  for ([[maybe_unused]] const auto iteration : state)
    tracker.remove(tracker.add(image(0), kScene.truth(0)));
}

void add_with(const Options& options, const std::string& device) {
  add("whole frame, updates included", device, [=](benchmark::State& state) {
    time_frames(state, options);
  })->Iterations(kTimedFrames);
  add("first frame", device, [=](benchmark::State& state) {
    time_first_frame(state, options);
  })->Iterations(3);
}

}  // namespace

void add_frames() {
  for (const bool exact : {false, true}) {
    if (!exact && !ops::cpu::int8_is_faster()) continue;
    for (const int threads : {1, 2}) {
      add_with({.device = {Device::Kind::kCpu}, .threads = threads, .exact_cpu = exact},
               std::string(exact ? "cpu float, " : "cpu int8, ") +
                   (threads == 1 ? "1 thread" : "2 threads"));
    }
  }
  if (runtime::first_supported_gpu() == 0) add_with({.device = {Device::Kind::kCuda}}, "cuda");
}

}  // namespace faf::bench
