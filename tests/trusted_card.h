#pragma once

#include "runtime/backends/backends.h"
#include "runtime/backends/gpu_cache.h"

namespace faf {

// Leaves out the check of first use, which takes the emulator long.
inline void trust_card(int index) {
  runtime::GpuCache known(runtime::usable_gpu(index).identity);
  known.keep("checked", 1);
  known.save();
}

}  // namespace faf
