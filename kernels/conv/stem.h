// ResNet's first layer in one pass, so that the large map before the pooling is never written.
//
// Maths:  out = max-pool(relu(W * in + bias)). The convolution is 7 x 7 with stride 2 and
//         padding 3; the pooling is 3 x 3 with stride 2 and padding 1.
// Shapes: in [H, W, 4], a crop whose fourth channel is ignored; W [C, 7, 7, 3];
//         out [H / 4, W / 4, C]. H and W are multiples of 4, and C of 16.
#pragma once

#include "kernels/conv/weights.h"
#include "kernels/image/crop.h"

namespace faf::ops {

struct Stem {
  static constexpr int kSize = 7;
  static constexpr int kInputs = 3;
  static constexpr int kMaxWidth = 2048;

  Batch batch;
  Map in;
  const void* weights;  // Packed.
  const float* bias;
  Map out;
};

inline void check(const Stem& op) {
  require(op.out.channels % kRowMultiple == 0, "stem", "output channels must be a multiple of 16");
  require(same_shape(op.in, {nullptr, 4 * op.out.height, 4 * op.out.width, kImageChannels}), "stem",
          "the input must be a crop of four times the output's size");
  require(op.in.width <= Stem::kMaxWidth, "stem", "the input is too wide");
}

void run(const Stem& op, cpu::Context& context, cpu::ConvArithmetic arithmetic);
void launch(const Stem& op, cuda::Context& context);

}  // namespace faf::ops
