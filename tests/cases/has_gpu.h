#pragma once

#include "runtime/backends/backends.h"

namespace faf {

// The tests and the benchmarks use the first CUDA device.
inline bool has_gpu() { return runtime::first_supported_gpu() == 0; }

}  // namespace faf
