// Peak search: the highest score, and the highest once a rectangle around it is set to zero.
// The first in row order wins a tie.
//
// Shapes: scores [side, side], with side a multiple of 16.
#pragma once

#include "kernels/core/team.h"
#include "kernels/core/views.h"
#include "kernels/rules/box.h"
#include "kernels/score/upsample.h"

namespace faf::ops {

struct Peak {
  float score;
  int x, y;
};

struct FindPeaks {
  Batch batch;
  PerTarget<const float> scores;
  int side;
  PerTarget<const Vec2> size;
  PerTarget<Peak> peaks;  // Two.
  float mask_factor = 1;  // The rectangle is this many times the size.
  Upsampling upsampling = {};

  FAF_HD Vec2 mask_size(int target) const { return *size[target] * mask_factor; }
};

FAF_HD inline Peak to_peak(Scored best, int side) {
  const int index = best.index < side * side ? best.index : 0;  // A map of NaN has no best.
  return {best.value, index % side, index / side};
}

// The stretch of one axis that is set to zero.
struct MaskedSpan {
  int first, end;

  FAF_HD MaskedSpan(int peak, float size, int side)
      : first(static_cast<int>(
            clamp(rintf(static_cast<float>(peak) - size / 2), 0, static_cast<float>(side)))),
        end(static_cast<int>(
            clamp(rintf(static_cast<float>(peak) + size / 2 + 1), 0, static_cast<float>(side)))) {}

  FAF_HD bool holds(int index) const { return index >= first && index < end; }
};

inline void check(const FindPeaks& op) {
  require_multiple("peak search", "the side", op.side);
  check(op.upsampling);
}

void run(const FindPeaks& op, cpu::Context& context);
void launch(const FindPeaks& op, cuda::Context& context);

}  // namespace faf::ops
