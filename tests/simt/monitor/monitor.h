// Watches every memory access of the emulated kernels. It aborts on a race, on a bank conflict, on
// an uncoalesced bulk load, and on a use of memory before await_earlier_kernels().
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <vector>

namespace faf::simt {

struct KernelCost {
  size_t matrix_products = 0;  // Of 16 x 8 x 16.
  size_t requested_bytes = 0;  // Global memory's 32-byte sectors, for each instruction.
  size_t distinct_bytes = 0;
};

// As addr2line takes it.
inline std::ptrdiff_t offset_in_program(const void* code) {
  Dl_info program = {};
  dladdr(code, &program);
  return static_cast<const char*>(code) - static_cast<const char*>(program.dli_fbase);
}

// One for each launch so far.
inline std::vector<KernelCost> kernel_costs;

}  // namespace faf::simt
