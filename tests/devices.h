// Tests in the suite "gpu" run on the first CUDA device, which is the emulator in an emulated
// build.
#pragma once

#include <doctest/doctest.h>

#include "tests/cases/has_gpu.h"

namespace faf {

// doctest cannot skip a running test, so the runner looks for this line.
inline bool skipped(bool condition, const char* reason) {
  if (condition) MESSAGE("SKIPPED: ", std::string(reason));
  return condition;
}

}  // namespace faf
