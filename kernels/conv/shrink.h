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
  static constexpr int kChannels = 16;

  Batch batch;
  Map in, out;
};

inline void check(const MaxPool& op) {
  require_multiple("max-pool", "channels", op.in.channels);
  require_shape("max-pool", "the output", op.out, (op.in.height - 1) / 2, (op.in.width - 1) / 2,
                op.in.channels);
}

inline void check(const FoldPixels& op) {
  require_shape("fold", "the input", op.in, 2 * op.out.height, 2 * op.out.width,
                FoldPixels::kChannels / 4);
  require_shape("fold", "the output", op.out, op.in.height / 2, op.in.width / 2,
                FoldPixels::kChannels);
}

void run(const MaxPool& op, cpu::Context& context);
void run(const FoldPixels& op, cpu::Context& context);
void launch(const MaxPool& op, cuda::Context& context);
void launch(const FoldPixels& op, cuda::Context& context);

}  // namespace faf::ops
