// The same plans on NVIDIA's libraries: cuDNN for convolutions and max-pool, cuBLAS for the forward
// dense layers, and the project's kernels for the rest. It is the oracle of the GPU tests and the
// baseline of the benchmarks. It ignores gates.
#pragma once

#include "runtime/plan/backend.h"

namespace faf::libraries {

// The libraries round each partial sum to a half.
inline constexpr double kTolerance = 5e-3;

// Whether the build found them.
bool available();
// One for the process, on the first GPU, because their handles are slow to make.
runtime::Backend& backend();

inline bool covers(const runtime::Op& op) {
  return std::holds_alternative<ops::OctaveConv>(op) || std::holds_alternative<ops::MaxPool>(op) ||
         std::holds_alternative<ops::Dense>(op);
}

}  // namespace faf::libraries
