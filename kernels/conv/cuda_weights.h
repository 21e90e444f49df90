// The GPU's weight layouts.
//
// A layer is [depth / 32][output][32], with the depth padded to a multiple of 64, so that any
// tile's step is a few straight runs. The stem is in the order of its mma fragments.
#pragma once

#include "kernels/conv/stem.h"

namespace faf::ops::cuda {

inline constexpr int kUnitDepth = 32;
inline constexpr int kGroupChannels = 16;  // Two mma tiles' columns.

// A row of the stem's kernel is 8 pixels of 4 channels, of which the first pixel has weight zero.
inline constexpr int kStemRowSteps = 2;
inline constexpr int kStemSteps = Stem::kSize * kStemRowSteps;

// A group's channels are dealt to its 16 columns so that each lane ends up with four neighbours.
FAF_HD constexpr int column_of(int channel) {
  return channel % 4 / 2 * 8 + channel % kGroupChannels / 4 * 2 + channel % 2;
}

FAF_HD constexpr int packed_depth(int depth) {
  return ceil_div(depth, 2 * kUnitDepth) * 2 * kUnitDepth;
}

FAF_HD constexpr int packed_index(int outputs, int output, int depth) {
  const int row = output / kGroupChannels * kGroupChannels + column_of(output);
  return (depth / kUnitDepth * outputs + row) * kUnitDepth + depth % kUnitDepth;
}

}  // namespace faf::ops::cuda
