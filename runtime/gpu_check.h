#pragma once

#include "kernels/cpu/thread_pool.h"

namespace faf::runtime {

// Compares a GPU with the CPU on a small fixed input: the backbone's features under every tile,
// then a short track of each tracker. Throws ops::cuda::Failure if they differ. A card that
// has already passed with this driver and these kernels is not checked again.
void check_gpu_once(int index, ops::cpu::ThreadPool& pool);

}  // namespace faf::runtime
