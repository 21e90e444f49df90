// A device's measured limits.
#pragma once

#include "runtime/plan/backend.h"

namespace faf::bench {

// What the work would take at the peak of the back end's arithmetic or of its copying, whichever is
// longer. A CPU copies within its L2 cache, where its kernels work, and a GPU through its DRAM.
double least_seconds(runtime::Backend& backend, double flops, double bytes);

// Each runs nothing but independent multiply-adds, and returns how many operations that was.
double spin_cpu(ops::cpu::ConvArithmetic arithmetic);
// gpu_probes.cu defines these two, or no_gpu_probes.cpp in a build without nvcc.
double spin_tensor_cores();
size_t free_gpu_bytes();

}  // namespace faf::bench
