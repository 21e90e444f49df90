// Owners of CUDA's resources. Making one needs its GPU to be the current one; releasing does not.
#pragma once

#include <memory>

#include "kernels/cuda/context.h"

namespace faf::runtime {

// Makes a GPU the calling thread's current one, and then puts back the application's context.
class DeviceScope {
 public:
  explicit DeviceScope(int index);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  void* previous_context_ = nullptr;
  bool restores_;
};

using DeviceMemory = std::shared_ptr<std::byte>;
using PinnedMemory = std::shared_ptr<std::byte>;
using Stream = std::shared_ptr<std::remove_pointer_t<cudaStream_t>>;
using Event = std::shared_ptr<std::remove_pointer_t<cudaEvent_t>>;
using Graph = std::shared_ptr<std::remove_pointer_t<cudaGraphExec_t>>;

DeviceMemory make_device_memory(size_t bytes);
// Kernels can use it at the same address.
PinnedMemory make_pinned_memory(size_t bytes);
Stream make_stream();
Event make_event(unsigned flags);
Graph instantiate(cudaGraph_t graph);
// The launches one after another. It is built from nodes: a capture would be broken by any other
// thread's device-wide wait, and break that too.
Graph make_graph(std::span<const ops::cuda::Launch> launches, bool start_early);

}  // namespace faf::runtime
