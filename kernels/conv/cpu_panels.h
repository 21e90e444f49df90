// The CPU's weight layout: panels of 16 output channels, in rows of one 4-byte word a channel.
// A word is one float weight or four 8-bit ones. An 8-bit panel ends with two rows of floats: each
// channel's scale, and the sum of its scaled weights.
#pragma once

#include "kernels/conv/octave_conv.h"

namespace faf::ops::cpu {

inline constexpr int kPanelChannels = kRowMultiple;

constexpr int values_per_word(ConvArithmetic arithmetic) {
  return arithmetic == ConvArithmetic::kInt8 ? 4 : 1;
}

// For a kernel with `depth` weights an output channel.
constexpr int panel_words(int depth, ConvArithmetic arithmetic) {
  return (arithmetic == ConvArithmetic::kInt8 ? depth / 4 + 2 : depth) * kPanelChannels;
}

}  // namespace faf::ops::cpu
