// The same plans on NVIDIA's libraries: cuDNN for convolutions, pooling and activations, cuBLAS for
// the dense layers, and the project's kernels for the rest. It is the oracle of the GPU tests and
// the baseline of the benchmarks. It ignores gates and focuses.
#pragma once

#include "runtime/plan/backend.h"

namespace faf::libraries {

// The libraries round each partial sum to a half.
inline constexpr double kTolerance = 5e-3;

// Whether the build found them.
bool available();

// Whether bias, shortcut and ReLU go into the call of the last convolution. Either may be faster.
enum Fusion { kUnfused, kFused };

// One of each for the process, on the first GPU, because their handles are slow to make.
runtime::Backend& backend(Fusion fusion);

inline bool covers(const runtime::Op& op) {
  if (const auto* const conv = std::get_if<ops::OctaveConv>(&op)) return !conv->focus.box;
  return std::holds_alternative<ops::Stem>(op) || std::holds_alternative<ops::Dense>(op) ||
         std::holds_alternative<ops::DenseBackward>(op) ||
         std::holds_alternative<ops::RefineBoxes>(op);
}

}  // namespace faf::libraries
