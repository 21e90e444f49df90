// Follows two squares, corrects one, and resumes both in a second tracker.
#include <faf/tracker.h>

#include <cmath>
#include <cstdio>
#include <exception>
#include <vector>

namespace {

constexpr int kWidth = 320;
constexpr int kHeight = 240;
constexpr int kSide = 40;

faf::Box truth(int frame, int square) {
  const auto step = static_cast<float>(frame);
  return square == 0 ? faf::Box{30 + 3 * step, 40 + step, kSide, kSide}
                     : faf::Box{250 - 2 * step, 170, kSide, kSide};
}

// Stands in for a camera or a decoder.
std::vector<uint8_t> draw(int frame) {
  std::vector<uint8_t> pixels(kWidth * kHeight * 3, 110);
  for (int square = 0; square < 2; ++square) {
    const faf::Box box = truth(frame, square);
    uint8_t* const corner = &pixels[3 * static_cast<int>(box.y * kWidth + box.x)];
    for (int y = 0; y < kSide; ++y) {
      for (int i = 0; i < 3 * kSide; ++i)
        corner[3 * kWidth * y + i] = (i / 30 + y / 14 + i) % (3 - square) == 0 ? 240 : 20;
    }
  }
  return pixels;
}

faf::ImageView view(const std::vector<uint8_t>& pixels) {
  return {pixels.data(), kWidth, kHeight, faf::PixelFormat::kBgr};
}

bool is_near(const faf::Box& a, const faf::Box& b) {
  return std::hypot(a.x + a.w / 2 - b.x - b.w / 2, a.y + a.h / 2 - b.y - b.h / 2) < 5;
}

bool run() {
  const faf::Model model = faf::Model::builtin();
  faf::Tracker tracker(model, {.max_targets = 2});
  const int first = tracker.add(view(draw(0)), truth(0, 0));
  const int second = tracker.add(view(draw(0)), truth(0, 1));
  for (int frame = 1; frame <= 10; ++frame) {
    for (const faf::Result& result : tracker.track(view(draw(frame)))) {
      std::printf("frame %d: target %d is %s at %.1f,%.1f\n", frame, result.target,
                  faf::to_string(result.status), result.box.x, result.box.y);
    }
  }
  tracker.correct(first, view(draw(10)), truth(10, 0));

  const faf::State state = tracker.save(std::vector{first, second}, "frame 10");
  faf::Tracker resumed(model, {.max_targets = state.targets(), .parameters = state.parameters()});
  const std::vector<int> targets = resumed.restore(state);

  bool right = true;
  for (int frame = 11; frame <= 20; ++frame) {
    const std::vector<uint8_t> pixels = draw(frame);
    const auto unbroken = tracker.track(view(pixels));
    const auto results = resumed.track(view(pixels));
    for (const int target : targets) {
      right = right && is_near(results[target].box, truth(frame, target)) &&
              results[target].box.x == unbroken[target].box.x;
    }
  }
  std::printf("resumed from %s on %s: %s\n", state.note().c_str(), resumed.device_name().c_str(),
              right ? "right" : "WRONG");
  return right;
}

}  // namespace

int main() {
  try {
    return run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
