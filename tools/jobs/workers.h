// How a machine's cores and GPUs are shared among jobs.
#pragma once

#include <span>
#include <vector>

#include "faf/tracker.h"

namespace faf::jobs {

// The options of each tracker that runs at the same time: one for each GPU, or else for each core,
// as trackers on their own cores never wait for each other. With fewer jobs than that, they share
// the spare cores. `wanted.threads` is for all of them together.
std::vector<Options> plan_workers(const Options& wanted, size_t jobs, int cores,
                                  std::span<const int> gpus);

}  // namespace faf::jobs
