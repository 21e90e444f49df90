// New memory holds NaN. Each block is one of the heap's, so that AddressSanitizer guards it.
#include <cuda_runtime.h>

#include <cstring>
#include <map>

#include "tests/simt/machine.h"

namespace faf::simt {
namespace {

std::map<const void*, Allocation, std::greater<>> allocations;

int current_device() {
  int device = 0;
  cudaGetDevice(&device);
  return device;
}

cudaError_t allocate(void** block, size_t bytes, bool pinned) {
  const auto call = begin_call("allocate");
  if (capturing()) return cudaErrorStreamCaptureUnsupported;
  if ((!pinned && device_bytes_in_use() + bytes > current_card().memory_bytes) ||
      posix_memalign(block, 256, bytes) != 0)
    return cudaErrorMemoryAllocation;
  if (card.runs_kernels) std::memset(*block, 0xff, bytes);
  allocations[*block] = {static_cast<const char*>(*block), bytes, pinned, current_device()};
  return cudaSuccess;
}

cudaError_t release(void* block, bool pinned) {
  const auto call = begin_call("free");
  if (!allocations.contains(block) || allocations[block].pinned != pinned)
    fail("memory was freed twice, or with the wrong call");
  const cudaError_t status = cudaDeviceSynchronize();
  allocations.erase(block);
  std::free(block);
  return status;
}

}  // namespace

Allocation allocation_of(const void* pointer) {
  const auto found = allocations.lower_bound(pointer);
  if (found == allocations.end()) return {};
  const Allocation& block = found->second;
  return pointer < block.first + block.bytes ? block : Allocation{};
}

size_t device_bytes_in_use() {
  size_t bytes = 0;
  for (const auto& [first, block] : allocations)
    bytes += block.pinned || block.device != current_device() ? 0 : block.bytes;
  return bytes;
}

}  // namespace faf::simt

using namespace faf::simt;

cudaError_t cudaMalloc(void** block, size_t bytes) { return allocate(block, bytes, false); }
cudaError_t cudaHostAlloc(void** block, size_t bytes, unsigned /*flags*/) {
  return allocate(block, bytes, true);
}
cudaError_t cudaFree(void* block) { return release(block, false); }
cudaError_t cudaFreeHost(void* block) { return release(block, true); }

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const auto call = begin_call();
  *total = current_card().memory_bytes;
  *free = current_card().memory_bytes - device_bytes_in_use();
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const auto call = begin_call();
  const Allocation block = allocation_of(pointer);
  *attributes = {block.pinned ? cudaMemoryTypeHost : cudaMemoryTypeDevice, block.device, pointer};
  if (block.bytes == 0) *attributes = {cudaMemoryTypeUnregistered, -2, nullptr};
  return cudaSuccess;
}
