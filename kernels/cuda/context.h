// What a CUDA op is prepared on. An op adds its launches to a list, which is later captured.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/core/views.h"

namespace faf::ops::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the application's next check would find it.
  throw std::runtime_error(
      faf::format("CUDA could not {}: {}", action, cudaGetErrorString(status)));
}

// One kernel with its arguments and grid.
class Launch {
 public:
  template <class Arguments>
  Launch(void (*kernel)(Arguments), const Arguments& arguments, int threads, dim3 grid)
      : kernel_(reinterpret_cast<const void*>(kernel)), enqueue_([=](cudaLaunchConfig_t config) {
          config.gridDim = grid;
          config.blockDim = dim3(threads);
          return cudaLaunchKernelEx(&config, kernel, arguments);
        }) {}

  // Whether its code waits for the kernel before it, and so may be started early.
  bool can_start_early() const {
    cudaFuncAttributes attributes = {};
    check(cudaFuncGetAttributes(&attributes, kernel_), "load a kernel for this GPU");
    return attributes.ptxVersion >= 90;
  }

  // Only enqueues, so it can be captured into a graph.
  void enqueue(cudaStream_t stream, bool start_early = false) const {
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {};
    config.stream = stream;
    config.attrs = &early;
    config.numAttrs = start_early ? 1 : 0;
    check(enqueue_(config), "launch a kernel");
  }

 private:
  const void* kernel_;
  std::function<cudaError_t(cudaLaunchConfig_t)> enqueue_;
};

class Context {
 public:
  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  virtual int multiprocessors() const = 0;
  // Zeroed device memory that outlasts the launches.
  virtual void* workspace(size_t bytes) = 0;
  // In any direction, and done when it returns.
  virtual void copy_now(void* to, const void* from, size_t bytes) = 0;
  // The index of the fastest trial. They may be run, or the answer recalled by the shape's name.
  virtual size_t fastest(const std::string& shape, std::span<const Launch> trials) = 0;
  // Checks ask for each convolution tile in turn.
  virtual std::optional<int> forced_tile() const = 0;
  virtual void add(Launch launch) = 0;

  template <class T>
  T* allocate(size_t count) {
    return static_cast<T*>(workspace(count * sizeof(T)));
  }

  template <class T>
  const T* upload(const std::vector<T>& values) {
    T* const copy = allocate<T>(values.size());
    copy_now(copy, values.data(), values.size() * sizeof(T));
    return copy;
  }

  // blockIdx.z is the target.
  template <class Arguments>
  void launch(void (*kernel)(Arguments), const Arguments& arguments, int threads, int blocks_x = 1,
              int blocks_y = 1) {
    add({kernel, arguments, threads, dim3(blocks_x, blocks_y, arguments.batch.size)});
  }
};

}  // namespace faf::ops::cuda
