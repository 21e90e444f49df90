// A stream here does nothing until it is waited for, the latest that CUDA allows. A missing wait,
// or host memory that changes too early, therefore gives wrong numbers. A graph keeps the arguments
// that it was made with.
#include <cuda_runtime.h>

#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "tests/simt/machine.h"

using namespace faf::simt;

struct EmulatedNode {
  std::function<void()> work;
  KernelLaunch launch = {};
  std::function<void()> kernel = {};  // In place of other work.
  bool follows_last = true;

  void run() const {
    if (!kernel) return work();
    if (card.runs_kernels) run_grid(launch.grid, launch.threads, launch.starts_early, kernel);
  }
};

// Only a chain is emulated.
struct EmulatedGraph {
  std::list<EmulatedNode> nodes;
  bool invalidated = false;
};

struct EmulatedGraphInstance {
  std::shared_ptr<const EmulatedGraph> graph;
  bool timed_before = false;
};

struct EmulatedStream : std::enable_shared_from_this<EmulatedStream> {
  std::deque<std::function<void()>> pending;
  size_t finished = 0;
  EmulatedGraph* capture = nullptr;
  bool timing = false;  // Between two timing events.
  float clock = 0;

  size_t enqueued() const { return finished + pending.size(); }

  void run_until(size_t count) {
    for (; finished < count; ++finished) {
      pending.front()();
      pending.pop_front();
    }
  }
};

struct EmulatedEvent {
  bool times;
  std::shared_ptr<EmulatedStream> stream = nullptr;
  size_t after = 0;
  float clock = 0;
};

namespace {

thread_local int open_captures = 0;
std::set<std::shared_ptr<EmulatedStream>> streams;
const auto default_stream = std::make_shared<EmulatedStream>();

EmulatedStream& named(cudaStream_t stream) { return stream == nullptr ? *default_stream : *stream; }

std::map<const void*, EmulatedKernel> loaded_kernels;

cudaError_t enqueue(cudaStream_t name, EmulatedNode node) {
  EmulatedStream& stream = named(name);
  if (stream.capture == nullptr) {
    stream.pending.emplace_back([node = std::move(node)] { node.run(); });
  } else {
    stream.capture->nodes.push_back(std::move(node));
  }
  return cudaSuccess;
}

cudaError_t enqueue(cudaStream_t name, std::function<void()> work) {
  return enqueue(name, EmulatedNode{std::move(work)});
}

bool can_launch(dim3 grid, dim3 block) {
  return std::min({grid.x, grid.y, grid.z, block.x}) >= 1 && std::max(grid.y, grid.z) <= 65535 &&
         block.x <= 1024 && block.y == 1 && block.z == 1;
}

}  // namespace

bool faf::simt::capturing() { return open_captures > 0; }

cudaError_t cudaDeviceSynchronize() {
  const auto call = begin_call();
  // Whichever thread is capturing, both sides fail.
  for (const auto& stream : streams) {
    if (stream->capture == nullptr) continue;
    stream->capture->invalidated = true;
    return cudaErrorStreamCaptureUnsupported;
  }
  default_stream->run_until(default_stream->enqueued());
  for (const auto& stream : streams) stream->run_until(stream->enqueued());
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  const auto call = begin_call("clear");
  return enqueue(stream, [=] {
    if (card.runs_kernels) std::memset(to, value, bytes);
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  const auto call = begin_call("copy");
  const Allocation source = allocation_of(from);
  if (source.pinned) record.pinned_upload_bytes += bytes;
  if (source.bytes == 0) record.pageable_upload_bytes += bytes;
  return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  const auto call = begin_call();
  *stream = streams.insert(std::make_shared<EmulatedStream>()).first->get();
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto call = begin_call();
  streams.erase(stream->shared_from_this());
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto call = begin_call("wait");
  if (named(stream).capture != nullptr) return cudaErrorStreamCaptureUnsupported;
  named(stream).run_until(named(stream).enqueued());
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const auto call = begin_call("follow");
  if (!event->stream) return cudaSuccess;
  return enqueue(stream,
                 [other = event->stream, count = event->after] { other->run_until(count); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event = new EmulatedEvent{flags != cudaEventDisableTiming};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const auto call = begin_call("mark");
  EmulatedStream& marked = named(stream);
  *event = {event->times, marked.shared_from_this(), marked.enqueued(), marked.clock};
  if (event->times) marked.timing = !marked.timing;
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  const auto call = begin_call();
  if (!start->times || !end->times || !end->stream || end->stream->finished < end->after)
    return cudaErrorInvalidValue;
  ++record.timings;
  *milliseconds = end->clock - start->clock;
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  const auto call = begin_call("capture");
  if (stream == nullptr || stream->capture != nullptr) return cudaErrorStreamCaptureUnsupported;
  stream->capture = new EmulatedGraph;
  ++open_captures;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const auto call = begin_call();
  if (stream->capture == nullptr) return cudaErrorInvalidValue;
  *graph = std::exchange(stream->capture, nullptr);
  --open_captures;
  if (!(*graph)->invalidated) return cudaSuccess;
  delete std::exchange(*graph, nullptr);
  return cudaErrorStreamCaptureInvalidated;
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  *graph = new EmulatedGraph;
  return cudaSuccess;
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* /*dependencies*/, size_t count,
                                   const cudaKernelNodeParams* parameters) {
  const auto call = begin_call("node");
  if (count > 0) fail("only edges that are added later are emulated");
  if (!can_launch(parameters->gridDim, parameters->blockDim)) return cudaErrorInvalidValue;
  graph->nodes.push_back(
      {.work = {},
       .launch = {parameters->func, parameters->gridDim, parameters->blockDim.x, false},
       .kernel = loaded_kernels.at(parameters->func)(parameters->kernelParams[0]),
       .follows_last = graph->nodes.empty()});
  *node = &graph->nodes.back();
  return cudaSuccess;
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData* edges,
                                     size_t count) {
  if (count != 1 || graph->nodes.size() < 2 || *to != &graph->nodes.back() ||
      *from != &*std::prev(graph->nodes.end(), 2))
    fail("only an edge between the last two nodes is emulated");
  const cudaGraphEdgeData edge = edges == nullptr ? cudaGraphEdgeData{} : *edges;
  const bool early = edge.type == cudaGraphDependencyTypeProgrammatic;
  if (early != (edge.from_port == cudaGraphKernelNodePortProgrammatic) || edge.to_port != 0 ||
      (early && current_card().capability < 90))
    return cudaErrorInvalidValue;
  (*to)->follows_last = true;
  (*to)->launch.starts_early = early;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  if (!std::ranges::all_of(graph->nodes, &EmulatedNode::follows_last))
    fail("a graph's kernels are not in one chain");
  *instance = new EmulatedGraphInstance{std::make_shared<EmulatedGraph>(*graph)};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
  const auto call = begin_call("graph");
  const std::shared_ptr<const EmulatedGraph> graph = instance->graph;
  if (stream->timing) {
    const KernelLaunch& first = graph->nodes.front().launch;
    stream->clock += 1e-3F * static_cast<float>(first.grid.x * first.grid.y * first.grid.z);
    if (!card.runs_timed_kernels || std::exchange(instance->timed_before, true)) return cudaSuccess;
    return enqueue(stream, graph->nodes.front());
  }
  for (const EmulatedNode& node : graph->nodes) {
    if (node.kernel) record.kernels.push_back(node.launch);
  }
  return enqueue(stream, [graph] {
    for (const EmulatedNode& node : graph->nodes) node.run();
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

cudaError_t load_emulated_kernel(cudaFuncAttributes* attributes, const void* address,
                                 EmulatedKernel kernel) {
  const auto call = begin_call();
  loaded_kernels[address] = std::move(kernel);
  attributes->ptxVersion = current_card().capability;
  return cudaSuccess;
}

cudaError_t enqueue_emulated_kernel(const cudaLaunchConfig_t& config, const void* address,
                                    std::function<void()> kernel) {
  const auto call = begin_call("kernel");
  if (!can_launch(config.gridDim, config.blockDim)) return cudaErrorInvalidValue;
  const KernelLaunch launch = {address, config.gridDim, config.blockDim.x, false};
  if (named(config.stream).capture == nullptr) record.kernels.push_back(launch);
  return enqueue(config.stream, EmulatedNode{{}, launch, std::move(kernel)});
}
