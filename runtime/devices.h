// From a caller's choice of device and threads to a back end.
#pragma once

#include "faf/tracker.h"
#include "runtime/backends/backends.h"

namespace faf::runtime {

// How many threads Options::threads stands for. Throws if it is out of range.
int thread_count(int asked);
std::unique_ptr<Backend> make_backend(const Device& device, bool exact_cpu,
                                      ops::cpu::ThreadPool& pool, SharedWeights* shared = nullptr);

}  // namespace faf::runtime
