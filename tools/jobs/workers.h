// How a machine's cores and GPUs are shared among jobs.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "faf/tracker.h"

namespace faf::jobs {

// One video's kernels leave most of a card idle. CUDA has this many hardware queues by default, so
// more streams would wait for each other.
inline constexpr size_t kJobsPerGpu = 8;

// The options of each tracker that runs at the same time: one for each core, as trackers on their
// own cores never wait for each other, but no more than the GPUs take. With fewer than that, they
// share the spare cores, which decode. `wanted.threads` is for all of them together.
std::vector<Options> plan_workers(const Options& wanted, size_t jobs, int cores,
                                  std::span<const int> gpus);

// What the workers need of the machine. Both may be called on several threads at once.
struct Site {
  // Throws unless a tracker can be built with these options.
  std::function<void(const Options&)> probe;
  std::function<void(const std::string&)> say;
};

// plan_workers on the cards that work, or else on the CPU. Throws if a device that was asked for by
// name does not work, or the options are bad.
std::vector<Options> hire_workers(const Options& wanted, size_t jobs, int cores,
                                  std::span<const int> gpus, const Site& site);

// Deals out the jobs 0 to `jobs` - 1 in order, until Ctrl-C. `run` throws if one fails, and
// `on_failure` then gets the cause. But if the worker's card has stopped working, the worker leaves
// and the job goes to another. Returns how many were finished. Once all have left, the rest are
// neither finished nor failed, and `site` is told so.
size_t work_through(size_t jobs, std::vector<Options> workers, const Site& site,
                    const std::function<void(size_t, const Options&)>& run,
                    const std::function<void(size_t, const std::string&)>& on_failure);

}  // namespace faf::jobs
