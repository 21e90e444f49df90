// The emulator's stand-in for the parts of CUDA's language and runtime that the project uses.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "tests/simt/simt.h"
#include "tests/simt/warp_instructions.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's.
#define __global__
#define __device__
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
#define CUDART_VERSION 13010

inline const faf::simt::Index& threadIdx = faf::simt::position.thread;
inline const faf::simt::Index& blockIdx = faf::simt::position.block;
inline const faf::simt::Index& blockDim = faf::simt::position.block_size;

using std::max;
using std::min;

struct alignas(8) int2 {
  int x, y;
};
struct alignas(8) float2 {
  float x, y;
};
struct alignas(16) float4 {
  float x, y, z, w;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
struct dim3 : faf::simt::Index {
  explicit dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : Index{x, y, z} {}
};

inline void __syncthreads() { faf::simt::barrier(false); }
inline int __syncthreads_or(int vote) { return faf::simt::barrier(vote != 0) ? 1 : 0; }
inline void __threadfence() { faf::simt::fence(); }
inline unsigned atomicInc(unsigned* counter, unsigned last) {
  return faf::simt::count_up(counter, last);
}

template <class T>
__forceinline__ T __ldcg(const T* from) {
  return *from;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const uint64_t bytes = uint64_t{high} << 32U | low;
  unsigned result = 0;
  for (unsigned i = 0; i < 4; ++i)
    result |= static_cast<unsigned>(bytes >> 8 * (selector >> 4 * i & 7U) & 255U) << 8 * i;
  return result;
}

template <class T>
T __shfl_sync(unsigned mask, T value, int lane) {
  if (mask != 0xffffffffU) faf::simt::fail("only whole-warp shuffles are emulated");
  faf::simt::Shuffle operands = {std::bit_cast<uint32_t>(value), lane, 0};
  faf::simt::warp_wide(faf::simt::Shuffle::run, &operands);
  return std::bit_cast<T>(operands.result);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int distance) {
  return __shfl_sync(mask, value, static_cast<int>(threadIdx.x) % faf::simt::kLanes ^ distance);
}

inline unsigned __ballot_sync(unsigned mask, int vote) {
  if (mask != 0xffffffffU) faf::simt::fail("only whole-warp ballots are emulated");
  faf::simt::WarpVote operands = {vote != 0, 0};
  faf::simt::warp_wide(faf::simt::WarpVote::run, &operands);
  return operands.result;
}

inline int __ffs(int bits) { return __builtin_ffs(bits); }

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInsufficientDriver,
  cudaErrorDevicesUnavailable,
  cudaErrorStreamCaptureUnsupported,
  cudaErrorStreamCaptureInvalidated
};
enum cudaMemcpyKind { cudaMemcpyDefault };
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice };
enum cudaStreamCaptureMode { cudaStreamCaptureModeThreadLocal };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount };
enum cudaGraphDependencyType {
  cudaGraphDependencyTypeDefault,
  cudaGraphDependencyTypeProgrammatic
};
inline constexpr unsigned char cudaGraphKernelNodePortProgrammatic = 1;
inline constexpr unsigned cudaStreamNonBlocking = 1;
inline constexpr unsigned cudaHostAllocMapped = 2;
inline constexpr unsigned cudaEventDefault = 0;
inline constexpr unsigned cudaEventDisableTiming = 2;

using cudaStream_t = struct EmulatedStream*;
using cudaEvent_t = struct EmulatedEvent*;
using cudaGraph_t = struct EmulatedGraph*;
using cudaGraphNode_t = struct EmulatedNode*;
using cudaGraphExec_t = struct EmulatedGraphInstance*;

struct cudaDeviceProp {
  char name[256];
  int major, minor, multiProcessorCount, pciDomainID, pciBusID, integrated;
};

struct cudaFuncAttributes {
  int ptxVersion;
};

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
  const void* devicePointer;
};

struct cudaLaunchConfig_t {
  dim3 gridDim = dim3();
  dim3 blockDim = dim3();
  cudaStream_t stream = nullptr;
};

struct cudaKernelNodeParams {
  void* func;
  dim3 gridDim, blockDim;
  unsigned sharedMemBytes;
  void** kernelParams;
  void** extra;
};

struct cudaGraphEdgeData {
  unsigned char from_port, to_port, type;
};

// device.cpp
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);

// memory.cpp
cudaError_t cudaMalloc(void** block, size_t bytes);
cudaError_t cudaHostAlloc(void** block, size_t bytes, unsigned flags);
cudaError_t cudaFree(void* block);
cudaError_t cudaFreeHost(void* block);
cudaError_t cudaMemGetInfo(size_t* free, size_t* total);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer);

// streams.cpp
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end);
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags);
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t count,
                                   const cudaKernelNodeParams* parameters);
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData* edges,
                                     size_t count);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph,
                                 unsigned long long flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance);

// Gives a call of the kernel with a copy of these arguments.
using EmulatedKernel = std::function<std::function<void()>(const void* arguments)>;

template <class Arguments>
EmulatedKernel emulated_kernel(void (*kernel)(Arguments)) {
  static_assert(sizeof(Arguments) <= 4096, "a kernel's arguments are limited to 4 KB");
  return [kernel](const void* arguments) -> std::function<void()> {
    return [kernel, copy = *static_cast<const Arguments*>(arguments)] { kernel(copy); };
  };
}

cudaError_t load_emulated_kernel(cudaFuncAttributes* attributes, const void* address,
                                 EmulatedKernel kernel);
cudaError_t enqueue_emulated_kernel(const cudaLaunchConfig_t& config, const void* address,
                                    std::function<void()> kernel);

// Here a kernel must be loaded before it becomes a node, which has lost its type.
template <class Arguments>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (*kernel)(Arguments)) {
  return load_emulated_kernel(attributes, reinterpret_cast<const void*>(kernel),
                              emulated_kernel(kernel));
}

template <class Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Arguments),
                               const Arguments& arguments) {
  return enqueue_emulated_kernel(*config, reinterpret_cast<const void*>(kernel),
                                 emulated_kernel(kernel)(&arguments));
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
