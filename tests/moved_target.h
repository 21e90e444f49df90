#pragma once

#include <algorithm>

#include "tools/demo/scene.h"

namespace faf {

// The scene's target alone on grey, with its corner at any place.
struct MovedTarget {
  MovedTarget(const demo::Scene& scene, int left, int top)
      : image(scene.render(0)), box(scene.truth(0)) {
    io::Image source = image;
    std::ranges::fill(image.rgb, 128);
    for (int row = 0; row < static_cast<int>(box.h); ++row) {
      std::copy_n(source.pixel(static_cast<int>(box.x), static_cast<int>(box.y) + row),
                  3 * static_cast<int>(box.w), image.pixel(left, top + row));
    }
    box.x = static_cast<float>(left);
    box.y = static_cast<float>(top);
  }

  io::Image image;
  Box box;
};

}  // namespace faf
