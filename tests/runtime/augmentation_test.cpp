#include "runtime/trackers/faf/augmentation.h"

#include <doctest/doctest.h>

#include <numeric>

#include "runtime/trackers/algorithm.h"

namespace faf::runtime {
namespace {

using ops::Vec2;

// Where a frame's point lands in the crop.
Vec2 locate(const ops::Affine& map, Vec2 point) {
  const Vec2 d = point - map.origin;
  const float determinant = map.right.x * map.down.y - map.right.y * map.down.x;
  return Vec2{d.x * map.down.y - d.y * map.down.x, map.right.x * d.y - map.right.y * d.x} *
         (1 / determinant);
}

TEST_CASE("each first-frame label sits where its crop puts the target") {
  ops::TargetRules rules = rules_with(Parameters::preset("paper"));
  rules.cell_side = 16;
  for (const Vec2 size : {Vec2{80, 50}, {300, 2}}) {
    const ops::TargetState target = new_target({211, 97}, size, rules);
    Augmentation augmentation(rules);
    ops::Random random = {3};
    augmentation.draw(target, random);
    REQUIRE(augmentation.crops() == 33);
    REQUIRE(augmentation.samples() == 40);
    for (int sample = 0; sample < 40; ++sample) {
      CAPTURE(sample);
      const ops::Window& window = augmentation.windows()[sample < 33 ? sample : 0];
      const float* const label = &augmentation.labels()[sample * 324];
      const float mass = std::accumulate(label, label + 324, 0.0F);
      Vec2 centroid = {};
      for (int y = 0; y < 18; ++y) {
        for (int x = 0; x < 18; ++x)
          centroid = centroid + Vec2{static_cast<float>(x), static_cast<float>(y)} *
                                    (label[y * 18 + x] / mass);
      }
      const Vec2 seen = locate(window.first, target.centre) * window.share +
                        locate(window.second, target.centre) * (1 - window.share);
      CHECK(length(centroid * 16 - seen - Vec2{0.5F, 0.5F}) < 0.5F);
      CHECK(mass == doctest::Approx(2 * 3.14159 * 0.9 * 0.9).epsilon(0.01));
      CHECK((window.share < 1) == (sample >= 23 && sample < 33));
    }
  }
}

}  // namespace
}  // namespace faf::runtime
