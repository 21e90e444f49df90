// A stream here does nothing until it is waited for, the latest that CUDA allows. A missing wait,
// or host memory that changes too early, therefore gives wrong numbers.
#include <cuda_runtime.h>

#include <cstring>
#include <vector>

using Work = std::vector<std::function<void()>>;

struct EmulatedGraph {
  Work work;
};
struct EmulatedGraphInstance {
  Work work;
};
struct EmulatedStream {
  Work pending;
  EmulatedGraph* capture = nullptr;
};

namespace {

int open_captures = 0;

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  (stream->capture == nullptr ? stream->pending : stream->capture->work).push_back(std::move(work));
  return cudaSuccess;
}

}  // namespace

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) return "out of memory";
  return error == cudaErrorStreamCaptureUnsupported ? "not allowed during a capture"
                                                    : "invalid argument";
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {"emulated on the CPU", 8, 0};
  return cudaSetDevice(device);
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidValue; }

cudaError_t cudaMalloc(void** block, size_t bytes) {
  if (open_captures > 0) return cudaErrorStreamCaptureUnsupported;
  if (posix_memalign(block, 256, bytes) != 0) return cudaErrorMemoryAllocation;
  std::memset(*block, 0xff, bytes);
  return cudaSuccess;
}

cudaError_t cudaFree(void* block) {
  std::free(block);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return enqueue(stream, [=] { std::memset(to, value, bytes); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new EmulatedStream;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (stream->capture != nullptr) return cudaErrorStreamCaptureUnsupported;
  for (const auto& work : stream->pending) work();
  stream->pending.clear();
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  if (stream->capture != nullptr) return cudaErrorStreamCaptureUnsupported;
  stream->capture = new EmulatedGraph;
  ++open_captures;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  if (stream->capture == nullptr) return cudaErrorInvalidValue;
  *graph = stream->capture;
  stream->capture = nullptr;
  --open_captures;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  *instance = new EmulatedGraphInstance{graph->work};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
  return enqueue(stream, [instance] {
    for (const auto& work : instance->work) work();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
  delete instance;
  return cudaSuccess;
}

cudaError_t enqueue_emulated_kernel(const cudaLaunchConfig_t& config,
                                    std::function<void()> kernel) {
  const dim3 grid = config.gridDim;
  const dim3 block = config.blockDim;
  const bool valid = std::min({grid.x, grid.y, grid.z, block.x}) >= 1 &&
                     std::max(grid.y, grid.z) <= 65535 && block.x <= 1024 && block.y == 1 &&
                     block.z == 1;
  if (!valid) return cudaErrorInvalidValue;
  return enqueue(config.stream,
                 [=, kernel = std::move(kernel)] { faf::simt::run_grid(grid, block.x, kernel); });
}
