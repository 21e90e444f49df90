// Logic that reduces over a short list is written once, against a team of threads: a block on the
// GPU (cuda/block.cuh) and a single thread on the CPU.
#pragma once

#include <climits>
#include <cmath>

#include "kernels/core/host_device.h"

namespace faf::ops {

struct Scored {
  float value;
  int index;
};

FAF_HD constexpr Scored nothing_scored() { return {-INFINITY, INT_MAX}; }

// The lower index wins a tie, so the order of a reduction does not matter. NaN in b never wins.
FAF_HD constexpr Scored better(Scored a, Scored b) {
  return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a;
}

struct SoloTeam {
  FAF_HD static int rank() { return 0; }
  FAF_HD static int size() { return 1; }
  FAF_HD static void wait() {}
  FAF_HD static float sum(float value) { return value; }
  FAF_HD static Scored best(Scored value) { return value; }
};

}  // namespace faf::ops
