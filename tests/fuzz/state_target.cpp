// A saved state with its checksum put right, restored and tracked from. The first byte picks the
// tracker whose state the rest is laid over.
#include <cmath>
#include <cstring>

#include "faf/tracker.h"
#include "runtime/state/state_file.h"
#include "tests/fuzz/overlay.h"
#include "tests/fuzz/target.h"

namespace faf::fuzz {
namespace {

ImageView frame() {
  constexpr int kSide = 96;
  static const std::vector<uint8_t> pixels = [] {
    std::vector<uint8_t> grey(kSide * kSide);
    for (size_t i = 0; i < grey.size(); ++i) grey[i] = i % kSide * (i / kSide);
    return grey;
  }();
  return {pixels.data(), kSide, kSide, PixelFormat::kGrey};
}

Tracker small_tracker(bool histogram) {
  Parameters parameters = Parameters::preset(histogram ? "histogram" : "fast");
  parameters.max_sweeps = 1;
  if (!histogram) {
    parameters.crop_side = 96;
    parameters.augmented_samples = 2;
    parameters.fused_samples = 0;
    parameters.memory_slots = 32;
  }
  return Tracker(histogram ? Model::builtin_histogram() : Model::builtin(),
                 {.device = {Device::Kind::kCpu}, .threads = 1, .parameters = parameters});
}

State first_state(Tracker& tracker) {
  const int target = tracker.add(frame(), {30, 30, 24, 20});
  tracker.track(frame());
  State state = tracker.save({&target, 1}, "note");
  tracker.remove(target);
  return state;
}

struct Subject {
  Tracker tracker;
  Overlay overlay = Overlay(first_state(tracker).bytes());
};

Subject& subject(bool histogram) {
  static Subject both[] = {{small_tracker(false)}, {small_tracker(true)}};
  return both[histogram ? 1 : 0];
}

std::vector<std::string> seeds() {
  return {'f' + subject(false).overlay.seed(), 'h' + subject(true).overlay.seed()};
}

bool run(const std::string& input) {
  if (input.empty()) return false;
  Subject& chosen = subject(input[0] == 'h');
  const std::span<std::byte> bytes = chosen.overlay.apply(std::string_view(input).substr(1));
  const uint32_t sum = runtime::checksum(bytes.first(bytes.size() - sizeof sum));
  std::memcpy(bytes.last(sizeof sum).data(), &sum, sizeof sum);

  const auto targets =
      attempt<std::runtime_error>([&] { return chosen.tracker.restore(State::from_bytes(bytes)); });
  if (!targets) return false;
  const auto [target, box, score, status] = chosen.tracker.track(frame()).front();
  chosen.tracker.remove(target);
  require(std::isfinite(box.x + box.y + box.w + box.h) && box.w > 0 && box.h > 0,
          "a restored target has a box");
  require(score >= 0 && score <= 1, "a score is a chance");
  return true;
}

const bool kAdded = add_target("state", {seeds, run, 400});

}  // namespace
}  // namespace faf::fuzz
