// From a caller's choice of device and threads to a back end.
#pragma once

#include <functional>

#include "faf/tracker.h"
#include "runtime/backends/backends.h"

namespace faf::runtime {

// How many threads Options::threads stands for. Throws if it is out of range.
int thread_count(int asked);

// Calls `set_up` with the wanted device. Under kAuto that is each GPU in turn and then the CPU,
// until one does not fail. Each GPU that is passed over is named once on the standard error stream.
void on_first_working_device(const Device& wanted,
                             const std::function<void(const Device&)>& set_up);

std::unique_ptr<Backend> make_backend(const Device& device, bool exact_cpu,
                                      ops::cpu::ThreadPool& pool, SharedWeights* shared = nullptr);

}  // namespace faf::runtime
