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
  static constexpr int kStride = 4;  // Of the convolution and the pooling together.
  static constexpr int kMaxWidth = 2048;

  Batch batch;
  Map in;
  const void* weights;  // Packed.
  const float* bias;
  Map out;
};

inline void check(const Stem& op) {
  require_multiple("stem", "output channels", op.out.channels);
  require_shape("stem", "the input", op.in, Stem::kStride * op.out.height,
                Stem::kStride * op.out.width, kImageChannels);
  require_range("stem", "the input's width", op.in.width, 0, Stem::kMaxWidth);
}

void run(const Stem& op, cpu::Context& context, cpu::ConvArithmetic arithmetic);
void launch(const Stem& op, cuda::Context& context);

}  // namespace faf::ops
