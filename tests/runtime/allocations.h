#pragma once

#include <cstddef>

namespace faf {

// Calls of operator new in this process, on any thread.
size_t allocations_so_far();

}  // namespace faf
