// The cases of every kernel: the tracker's own shapes, and awkward ones.
#pragma once

#include "faf/parameters.h"
#include "tests/cases/rig.h"

namespace faf::cases {

// The timed cases have the default preset's sizes.
inline constexpr Parameters kUsual;
inline constexpr int kCrop = kUsual.crop_side;
inline constexpr int kCells = kCrop / 16;

using Cases = std::vector<Case>;

Cases image_cases();
Cases conv_cases();
Cases stem_cases();
Cases linear_cases();
Cases score_cases();
Cases prroi_cases();
Cases refine_cases();
Cases vote_cases();
Cases learning_cases();
Cases histogram_cases();

}  // namespace faf::cases
