// ResNet's max-pool: 3 x 3, stride 2, padding 1.
//
// Shapes: in [H, W, C], out [ceil(H / 2), ceil(W / 2), C], with C a multiple of 16.
#pragma once

#include "kernels/core/views.h"

namespace faf::ops {

struct MaxPool {
  Batch batch;
  Map in, out;
};

inline void check(const MaxPool& op) {
  require(op.in.channels % kRowMultiple == 0, "max-pool", "channels must be a multiple of 16");
  require(same_shape(op.out, {nullptr, ceil_div(op.in.height, 2), ceil_div(op.in.width, 2),
                              op.in.channels}),
          "max-pool", "the output must be half the input's size");
}

void run(const MaxPool& op, cpu::Context& context);
void launch(const MaxPool& op, const cuda::Context& context);

}  // namespace faf::ops
