// Two ways to halve a map's sides, for networks without padding.
#pragma once

#include "kernels/core/views.h"

namespace faf::ops {

// Maths:  the maximum of each 3 x 3 window, at stride 2.
// Shapes: in [H, W, C], out [(H - 1) / 2, (W - 1) / 2, C].
struct MaxPool {
  Batch batch;
  Map in, out;
};

// Joins 2 x 2 pixels into one, so that a strided kernel on an image becomes a plain one.
// Shapes: in [H, W, 4], out [H / 2, W / 2, 16], with the pixels in reading order.
struct FoldPixels {
  Batch batch;
  Map in, out;
};

inline void check(const MaxPool& op) {
  require(op.in.channels % kRowMultiple == 0 &&
              same_shape(op.out,
                         {nullptr, (op.in.height - 1) / 2, (op.in.width - 1) / 2, op.in.channels}),
          "max-pool", "the output's shape does not follow from the input's");
}

inline void check(const FoldPixels& op) {
  require(
      op.out.channels == 16 && same_shape(op.in, {nullptr, 2 * op.out.height, 2 * op.out.width, 4}),
      "fold", "the output's shape does not follow from the input's");
}

void run(const MaxPool& op, cpu::Context& context);
void run(const FoldPixels& op, cpu::Context& context);
void launch(const MaxPool& op, cuda::Context& context);
void launch(const FoldPixels& op, cuda::Context& context);

}  // namespace faf::ops
