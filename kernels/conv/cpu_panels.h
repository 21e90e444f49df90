// The CPU's weight layout: panels of 16 output channels, in rows of one 4-byte word a channel.
// A word is one float weight or four 8-bit ones, and each row of the kernel starts a new word. An
// 8-bit panel ends with two rows of floats: each channel's scale, and the sum of its scaled
// weights.
#pragma once

#include "kernels/conv/weights.h"
#include "kernels/core/views.h"

namespace faf::ops::cpu {

inline constexpr int kPanelChannels = kRowMultiple;
inline constexpr int kWordBytes = 4;

constexpr int value_bytes(ConvArithmetic arithmetic) {
  return arithmetic == ConvArithmetic::kInt8 ? 1 : kWordBytes;
}

struct PanelShape {
  int kernel_rows;
  int run;  // Words in a row of the kernel.
  int words;

  constexpr PanelShape(int size, int inputs, ConvArithmetic arithmetic)
      : kernel_rows(size),
        run(ceil_div(size * inputs * value_bytes(arithmetic), kWordBytes)),
        words((size * run + (arithmetic == ConvArithmetic::kInt8 ? 2 : 0)) * kPanelChannels) {}
};

}  // namespace faf::ops::cpu
