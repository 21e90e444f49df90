#include "runtime/backends/cuda/handles.h"

#include <dlfcn.h>

namespace faf::runtime {
namespace {

using ops::cuda::check;

// It is released with its own GPU current, or CUDA would start up on the thread's default one.
// A failure there means that the GPU or CUDA itself is gone, and the resource with it.
template <class T, class Release>
std::shared_ptr<T> owned(T* handle, Release release) {
  int index = 0;
  check(cudaGetDevice(&index), "find the current GPU");
  return {handle, [index, release](T* released) {
            try {
              const DeviceScope scope(index);
              check(release(released), "release a resource");
            } catch (const std::runtime_error&) {
              return;
            }
          }};
}

// The runtime cannot put back a context: cudaSetDevice would create one on the thread's default
// GPU, or replace the application's own. So these two come from the driver, which the runtime has
// loaded.
struct ContextCalls {
  int (*get)(void**) = nullptr;
  int (*set)(void*) = nullptr;
};

const ContextCalls& context_calls() {
  static const ContextCalls calls = [] {
    void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (driver == nullptr) return ContextCalls{};
    return ContextCalls{reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxGetCurrent")),
                        reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuCtxSetCurrent"))};
  }();
  return calls;
}

// Edges have kinds from CUDA 12.3 on, and CUDA 13 has only the call that takes one.
cudaError_t add_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to,
                     [[maybe_unused]] bool start_early) {
#if CUDART_VERSION >= 12030
  cudaGraphEdgeData early = {};
  early.from_port = cudaGraphKernelNodePortProgrammatic;
  early.type = cudaGraphDependencyTypeProgrammatic;
#endif
#if CUDART_VERSION >= 13000
  return cudaGraphAddDependencies(graph, &from, &to, start_early ? &early : nullptr, 1);
#else
#if CUDART_VERSION >= 12030
  if (start_early) return cudaGraphAddDependencies_v2(graph, &from, &to, &early, 1);
#endif
  return cudaGraphAddDependencies(graph, &from, &to, 1);
#endif
}

}  // namespace

DeviceScope::DeviceScope(int index) {
  restores_ = context_calls().get != nullptr && context_calls().get(&previous_context_) == 0;
  check(cudaSetDevice(index), "select the GPU");
}

DeviceScope::~DeviceScope() {
  if (const auto set = context_calls().set; restores_ && set != nullptr) set(previous_context_);
}

DeviceMemory make_device_memory(size_t bytes) {
  void* block = nullptr;
  const cudaError_t status = cudaMalloc(&block, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw ops::cuda::Failure(
        faf::format("the GPU is out of memory, with {} MB more needed; free some, track fewer "
                    "targets, or use the CPU",
                    (bytes >> 20U) + 1));
  }
  check(status, "allocate GPU memory");
  return owned(static_cast<std::byte*>(block), cudaFree);
}

PinnedMemory make_pinned_memory(size_t bytes) {
  void* block = nullptr;
  check(cudaHostAlloc(&block, bytes, cudaHostAllocMapped), "pin host memory");
  return owned(static_cast<std::byte*>(block), cudaFreeHost);
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return owned(stream, [](cudaStream_t done) {
    cudaStreamSynchronize(done);  // What it uses is released next.
    return cudaStreamDestroy(done);
  });
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "create an event");
  return owned(event, cudaEventDestroy);
}

Graph instantiate(cudaGraph_t graph) {
  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiate(&instance, graph, 0), "instantiate a graph");
  return owned(instance, cudaGraphExecDestroy);
}

Graph make_graph(std::span<const ops::cuda::Launch> launches, bool start_early) {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0), "create a graph");
  const auto owner = owned(graph, cudaGraphDestroy);
  cudaGraphNode_t last = nullptr;
  for (const ops::cuda::Launch& launch : launches) {
    cudaGraphNode_t node = launch.add_to(graph);
    if (last != nullptr) check(add_edge(graph, last, node, start_early), "order two kernels");
    last = node;
  }
  return instantiate(graph);
}

}  // namespace faf::runtime
