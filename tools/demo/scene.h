// A small film that needs no data: a patterned ball flies over a landscape, turning and changing
// size, past two plain balls, while the camera pans. The demo, the tests and the benchmarks use it.
#pragma once

#include "faf/tracker.h"
#include "tools/io/image.h"

namespace faf::demo {

struct Scene {
  int width = 640;
  int height = 360;

  io::Image render(int frame) const;
  Box truth(int frame) const;
  // One of the two plain balls.
  Box bystander(int frame, int which) const;
};

float overlap(const Box& a, const Box& b);

}  // namespace faf::demo
