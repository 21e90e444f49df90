// Frames that cost little to draw, and never change: the fixtures' values depend on them.
#pragma once

#include <algorithm>
#include <vector>

#include "faf/tracker.h"

namespace faf::film {

inline constexpr int kWidth = 400;
inline constexpr int kHeight = 300;
inline constexpr int kSide = 40;
inline constexpr int kThings = 2;

// Two patterned squares drift over a soft ground.
inline Box truth(int frame, int thing = 0) {
  const int x = thing == 0 ? 40 + 2 * frame : 320 - frame;
  const int y = thing == 0 ? 50 + frame : 220 - frame;
  return {static_cast<float>(x), static_cast<float>(y), kSide, kSide};
}

class Frame {
 public:
  // With `covered`, it is black.
  explicit Frame(int frame, bool covered = false) : rgb_(size_t{3} * kWidth * kHeight) {
    if (covered) return;
    for (int i = 0; i < kWidth * kHeight * 3; ++i)
      rgb_[i] = 90 + i / 3 % kWidth / 16 + i / 3 / kWidth / 20 * (i % 3);
    for (int thing = 0; thing < kThings; ++thing) paint(truth(frame, thing), thing);
  }

  ImageView view() const { return {rgb_.data(), kWidth, kHeight}; }

 private:
  void paint(const Box& box, int thing) {
    for (int i = 0; i < kSide * kSide * 3; ++i) {
      const int x = i / 3 % kSide;
      const int y = i / 3 / kSide;
      const int patch = thing == 0 ? x / 10 + y / 14 * 2 : (x + y) / 12;
      const int pixel = (static_cast<int>(box.y) + y) * kWidth + static_cast<int>(box.x) + x;
      rgb_[3 * pixel + i % 3] = (patch + i % 3) % (3 - thing) == 0 ? 240 : 20;
    }
  }

  std::vector<uint8_t> rgb_;
};

// A model's own settings, with the least work that still runs every step.
inline Parameters light(const Model& model) {
  Parameters parameters = model.parameters();
  parameters.crop_side = 96;
  parameters.search_factor = 2.2F;
  parameters.augmented_samples = 1;
  parameters.fused_samples = 1;
  parameters.first_newton_steps = 2;
  parameters.memory_slots = 32;
  parameters.store_interval = 1;
  parameters.train_interval = 3;
  return parameters;
}

inline bool same(const Result& a, const Result& b) {
  return a.box.x == b.box.x && a.box.y == b.box.y && a.box.w == b.box.w && a.box.h == b.box.h &&
         a.score == b.score && a.status == b.status;
}

inline bool same(const std::vector<Result>& a, const std::vector<Result>& b) {
  return !a.empty() && std::ranges::equal(a, b, [](auto p, auto q) { return same(p, q); });
}

// One target's results on the frames from `first` to before `end`.
inline std::vector<Result> follow(Tracker& tracker, int first, int end, int target = 0) {
  std::vector<Result> path;
  for (int frame = first; frame < end; ++frame) {
    for (const Result& result : tracker.track(Frame(frame).view())) {
      if (result.target == target) path.push_back(result);
    }
  }
  return path;
}

}  // namespace faf::film
