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

}  // namespace faf::ops::cuda
