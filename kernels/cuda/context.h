// What a CUDA op is enqueued on.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "kernels/core/views.h"

namespace faf::ops::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA could not ") + action + ": " +
                           cudaGetErrorString(status));
}

class Context {
 public:
  explicit Context(cudaStream_t stream) : stream_(stream) {}

  // Only enqueues, so it can be captured into a graph. blockIdx.z is the target.
  template <class Arguments>
  void launch(void (*kernel)(Arguments), const Arguments& arguments, int threads, int blocks_x = 1,
              int blocks_y = 1) const {
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(blocks_x, blocks_y, arguments.batch.size);
    config.blockDim = dim3(threads);
    config.stream = stream_;
    check(cudaLaunchKernelEx(&config, kernel, arguments), "launch a kernel");
  }

 private:
  cudaStream_t stream_;
};

}  // namespace faf::ops::cuda
