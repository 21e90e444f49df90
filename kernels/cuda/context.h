// What a CUDA op is prepared on. An op adds its launches to a list, which becomes a graph.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/views.h"
#include "kernels/cuda/failure.h"

namespace faf::ops::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the application's next check would find it.
  throw Failure(faf::format("CUDA could not {}: {}", action, cudaGetErrorString(status)));
}

// One kernel with its arguments and grid.
class Launch {
 public:
  template <class Arguments>
  Launch(void (*kernel)(Arguments), const Arguments& arguments, int threads, dim3 grid)
      : kernel_(reinterpret_cast<void*>(kernel)),
        arguments_(std::make_shared<Arguments>(arguments)),
        grid_(grid),
        block_(threads),
        load_([kernel](cudaFuncAttributes* found) { return cudaFuncGetAttributes(found, kernel); }),
        enqueue_([kernel, kept = static_cast<const Arguments*>(arguments_.get())](
                     const cudaLaunchConfig_t* config) {
          return cudaLaunchKernelEx(config, kernel, *kept);
        }) {}

  dim3 grid() const { return grid_; }

  // Whether its code waits for the kernel before it, and so may be started early.
  bool can_start_early() const { return load().ptxVersion >= 90; }

  // Only enqueues, so an application can capture it.
  void enqueue(cudaStream_t stream) const {
    cudaLaunchConfig_t config = {};
    config.gridDim = grid_;
    config.blockDim = block_;
    config.stream = stream;
    check(enqueue_(&config), "launch a kernel");
  }

  // As a node without edges.
  cudaGraphNode_t add_to(cudaGraph_t graph) const {
    load();
    void* arguments = arguments_.get();
    const cudaKernelNodeParams parameters = {kernel_, grid_, block_, 0, &arguments, nullptr};
    cudaGraphNode_t node = nullptr;
    check(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters), "add a kernel to a graph");
    return node;
  }

 private:
  cudaFuncAttributes load() const {
    cudaFuncAttributes attributes = {};
    check(load_(&attributes), "load a kernel for this GPU");
    return attributes;
  }

  void* kernel_;
  std::shared_ptr<void> arguments_;
  dim3 grid_, block_;
  std::function<cudaError_t(cudaFuncAttributes*)> load_;
  std::function<cudaError_t(const cudaLaunchConfig_t*)> enqueue_;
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
