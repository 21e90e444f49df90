// The first frame's training samples: ATOM's augmented crops, FAF's fused ones, and then copies of
// the first crop with dropout. Nothing here allocates after construction.
#pragma once

#include <vector>

#include "kernels/rules/state.h"

namespace faf::runtime {

class Augmentation {
 public:
  static constexpr int kDropoutSamples = 7;

  explicit Augmentation(const ops::TargetRules& rules);

  int crops() const { return static_cast<int>(windows_.size()); }
  int samples() const { return crops() + kDropoutSamples; }

  // Draws the crops around a target whose own crop has been aimed. The first is that crop itself.
  void draw(const ops::TargetState& target, ops::Random& random);

  const std::vector<ops::Window>& windows() const { return windows_; }
  const std::vector<ops::Vec2>& blurs() const { return blurs_; }
  const std::vector<float>& labels() const { return labels_; }  // [samples, cells]

 private:
  // The target appears `shift` crop pixels from the middle.
  struct View {
    ops::Vec2 shift = {};
    float degrees = 0;
    bool mirrored = false;
  };

  void set_sample(int sample, const ops::TargetState& target, const View& first, const View& second,
                  float share);

  ops::TargetRules rules_;
  std::vector<ops::Window> windows_;
  std::vector<ops::Vec2> blurs_;
  std::vector<float> labels_;
};

// For each dropout sample and channel: 0 where it is dropped, and otherwise what makes up for that.
std::vector<float> draw_dropout(int channels, ops::Random& random);

}  // namespace faf::runtime
