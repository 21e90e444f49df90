// The rendered scene, already decoded, played forwards and backwards without end.
#pragma once

#include <map>

#include "tools/demo/scene.h"

namespace faf::bench {

// Enough to fill the sample memory, so that updates have their full cost.
inline constexpr int kWarmUpFrames = 220;

struct Clip {
  demo::Scene scene = {640, 480};
  int frames = 60;

  int frame(int step) const {
    return std::abs((step + frames - 1) % (2 * frames - 2) - frames + 1);
  }
  Box truth(int step) const { return scene.truth(frame(step)); }

  ImageView image(int step) const {
    static std::map<std::pair<int, int>, io::Image> rendered;
    const std::pair key = {scene.width, frame(step)};
    if (!rendered.contains(key)) rendered[key] = scene.render(frame(step));
    return rendered[key].view();
  }
};

}  // namespace faf::bench
