// The rendered scene, already decoded, played forwards and backwards without end.
#pragma once

#include <algorithm>
#include <map>

#include "tools/demo/scene.h"

namespace faf::bench {

// Enough to fill the sample memory, so that updates have their full cost.
inline constexpr int kWarmUpFrames = 220;

// A frame may be a mosaic of the scene, with `across` tiles each way. Each tile is one step ahead
// of the one before, so its target has a box and a motion of its own.
struct Clip {
  demo::Scene scene = {640, 480};
  int frames = 60;
  int across = 1;

  int frame(int step) const {
    return std::abs((step + frames - 1) % (2 * frames - 2) - frames + 1);
  }

  Box truth(int step, int tile = 0) const {
    const Box box = scene.truth(frame(step + tile));
    return {box.x + static_cast<float>(left(tile)), box.y + static_cast<float>(top(tile)), box.w,
            box.h};
  }

  ImageView image(int step) const {
    if (across == 1) return rendered(step).view();
    static std::map<std::array<int, 3>, io::Image> mosaics;
    const auto [at, is_new] = mosaics.try_emplace({scene.width, across, step % (2 * frames - 2)});
    io::Image& mosaic = at->second;
    if (!is_new) return mosaic.view();
    mosaic.resize(across * scene.width, across * scene.height);
    for (int tile = 0; tile < across * across; ++tile) {
      for (int y = 0; y < scene.height; ++y)
        std::copy_n(rendered(step + tile).pixel(0, y), 3 * scene.width,
                    mosaic.pixel(left(tile), top(tile) + y));
    }
    return mosaic.view();
  }

  int left(int tile) const { return tile % across * scene.width; }
  int top(int tile) const { return tile / across * scene.height; }

  io::Image& rendered(int step) const {
    static std::map<std::pair<int, int>, io::Image> images;
    const auto [at, is_new] = images.try_emplace({scene.width, frame(step)});
    if (is_new) at->second = scene.render(frame(step));
    return at->second;
  }
};

}  // namespace faf::bench
