// Where a CPU frame goes: each group of ops, timed in its place in a real track without surveys.
#include <chrono>
#include <map>

#include "bench/bench.h"
#include "bench/clip.h"
#include "runtime/arguments.h"
#include "runtime/trackers/kinds.h"

namespace faf::bench {
namespace {

using namespace runtime;
using Seconds = std::map<std::string, double>;

// Each is the start of some steps' names.
const std::vector<std::string> kGroups = {
    "crop",       "backbone.stem", "backbone.layer1", "backbone.layer2", "backbone.layer3",
    "neck",       "classify",      "peaks",           "identity",        "iou.test8",
    "iou.test16", "iou.refine",    "update"};
const std::string kOther = "rules, vote and store";

class TimingBackend final : public Backend {
 public:
  TimingBackend(Backend& inner, Seconds& seconds) : inner_(inner), seconds_(seconds) {}

  std::string name() const override { return inner_.name(); }
  size_t element_bytes() const override { return inner_.element_bytes(); }
  int efficient_batch() const override { return inner_.efficient_batch(); }
  std::byte* allocate_bytes(size_t bytes) override { return inner_.allocate_bytes(bytes); }
  std::byte* allocate_visible_bytes(size_t bytes) override {
    return inner_.allocate_visible_bytes(bytes);
  }
  void copy_bytes(void* to, const void* from, size_t bytes) override {
    inner_.copy_bytes(to, from, bytes);
  }
  void wait() override { inner_.wait(); }
  void make_readable(std::span<const Image> images, std::span<const SearchRegion> regions,
                     std::span<ops::Frame> frames) override {
    inner_.make_readable(images, regions, frames);
  }
  std::unique_ptr<Preloader> make_preloader() override { return inner_.make_preloader(); }
  const void* pack(const ops::ConvWeights& weights) override { return inner_.pack(weights); }

  Program compile(const Plan& plan) override {
    std::vector<std::pair<Program, double*>> steps;
    for (const Step& step : plan.steps()) {
      Plan single;
      single.add(step);
      const auto group = std::ranges::find_if(
          kGroups, [&](const std::string& start) { return step.name.starts_with(start); });
      steps.emplace_back(inner_.compile(single),
                         &seconds_[group == kGroups.end() ? kOther : *group]);
    }
    return [steps] {
      for (const auto& [program, total] : steps) {
        const auto started = std::chrono::steady_clock::now();
        program();
        *total += std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
      }
    };
  }

 private:
  Backend& inner_;
  Seconds& seconds_;
};

// For a mean frame.
Seconds profile(Backend& backend) {
  constexpr int kFrames = 400;
  const Clip clip;
  const auto image = [&](int step) { return describe_image(clip.image(step)); };
  Seconds seconds;
  TimingBackend timing(backend, seconds);
  const auto tracker =
      make_algorithm(weights::ModelFile(weights::builtin_faf_model()), timing, {}, 1, 0);
  const Box first = clip.truth(0);
  const ops::Box box = {first.x, first.y, first.w, first.h};
  tracker->start(0, 0, image(0), box.centre(), box.size());
  for (int step = 1; step <= kWarmUpFrames + kFrames; ++step) {
    const Image next = image(step);
    tracker->step({&next, 1});
    for (auto& [group, total] : seconds) total *= step == kWarmUpFrames ? 0 : 1;
  }
  for (auto& [group, total] : seconds) total /= kFrames;
  return seconds;
}

void add_rows(const std::string& device, const BackendSource& backend) {
  if (device.starts_with("cpu float") && ops::cpu::int8_is_faster()) return;
  const auto seconds = std::make_shared<Seconds>();
  std::vector<std::string> groups = kGroups;
  groups.push_back(kOther);
  for (const std::string& group : groups) {
    // The time is the profile's, so this row's loop is empty.
    const auto report = [=](benchmark::State& state) {
      if (seconds->empty()) *seconds = profile(*backend());
      double frame = 0;
      for (const auto& [name, part] : *seconds) frame += part;
      for ([[maybe_unused]] const auto iteration : state)
        state.SetIterationTime(seconds->at(group));
      state.SetLabel(faf::format("{:.0f}% of the frame", 100 * seconds->at(group) / frame));
    };
    add("profile/" + group, device, report, true)->Iterations(1);
  }
}

}  // namespace

void add_profile() {
  for (const int threads : {1, 2}) for_each_cpu_backend(threads, true, add_rows);
}

}  // namespace faf::bench
