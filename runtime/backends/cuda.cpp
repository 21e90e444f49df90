#include "runtime/backends/cuda.h"

#include "runtime/backends/backends.h"

namespace faf::runtime {

using ops::cuda::check;

DeviceScope::DeviceScope(int index) : index_(index) {
  check(cudaGetDevice(&previous_), "find the current GPU");
  check(cudaSetDevice(index_), "select the GPU");
}

DeviceScope::~DeviceScope() {
  if (previous_ != index_) cudaSetDevice(previous_);
}

CudaBackend::CudaBackend(int index, std::string name) : index_(index), name_(std::move(name)) {
  const DeviceScope scope(index_);
  cudaStream_t created = nullptr;
  check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking), "create a stream");
  stream_.reset(created);
}

CudaBackend::~CudaBackend() {
  try {
    const DeviceScope scope(index_);
    graphs_.clear();
    frame_.reset();
    blocks_.clear();
    stream_.reset();
  } catch (const std::runtime_error&) {
    // The GPU is gone. The members release what they still can.
  }
}

CudaBackend::Owned<void*> CudaBackend::device_block(size_t bytes) {
  void* block = nullptr;
  check(cudaMalloc(&block, bytes), "allocate GPU memory");
  return {block, cudaFree};
}

std::byte* CudaBackend::allocate_bytes(size_t bytes) {
  const DeviceScope scope(index_);
  void* const block = blocks_.emplace_back(device_block(bytes)).get();
  check(cudaMemsetAsync(block, 0, bytes, stream()), "clear memory");
  return static_cast<std::byte*>(block);
}

void CudaBackend::copy_bytes(void* to, const void* from, size_t bytes) {
  const DeviceScope scope(index_);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copy memory");
}

void CudaBackend::wait() {
  const DeviceScope scope(index_);
  check(cudaStreamSynchronize(stream()), "finish its work");
}

const uint8_t* CudaBackend::reach(std::span<const uint8_t> pixels) {
  if (pixels.size() > frame_bytes_) {
    wait();
    const DeviceScope scope(index_);
    frame_ = device_block(pixels.size());
    frame_bytes_ = pixels.size();
  }
  copy_bytes(frame_.get(), pixels.data(), pixels.size());
  return static_cast<const uint8_t*>(frame_.get());
}

const void* CudaBackend::pack(const ops::ConvWeights& weights) {
  return upload(ops::cuda::pack(weights));
}

void CudaBackend::enqueue(const Op& op) const {
  std::visit([this](const auto& typed) { ops::launch(typed, ops::cuda::Context(stream())); }, op);
}

Program CudaBackend::compile(const Plan& plan) {
  return record([&] {
    for (const Step& step : plan.steps()) enqueue(step.op);
  });
}

Program CudaBackend::record(const std::function<void()>& enqueue_all) {
  const DeviceScope scope(index_);
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal), "start a capture");
  try {
    enqueue_all();
  } catch (...) {
    if (cudaStreamEndCapture(stream(), &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  check(cudaStreamEndCapture(stream(), &graph), "end a capture");
  const Owned<cudaGraph_t> owner(graph, cudaGraphDestroy);
  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiate(&instance, graph, 0), "instantiate a graph");
  graphs_.emplace_back(instance, cudaGraphExecDestroy);
  return [this, instance] {
    const DeviceScope scope(index_);
    check(cudaGraphLaunch(instance, stream()), "launch a graph");
  };
}

GpuList list_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver)
    return {{}, "there is no NVIDIA driver, or it is too old for this build"};
  if (status != cudaSuccess) return {{}, cudaGetErrorString(status)};
  GpuList list;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties = {};
    check(cudaGetDeviceProperties(&properties, index), "describe a GPU");
    const int capability = 10 * properties.major + properties.minor;
    list.gpus.push_back(
        {std::string(properties.name) + ", sm_" + std::to_string(capability), capability >= 75});
  }
  return list;
}

std::unique_ptr<Backend> make_cuda_backend(int index) {
  const GpuList list = list_gpus();
  const std::string refusal = "cannot use cuda:" + std::to_string(index) + ": ";
  if (list.gpus.empty()) throw std::runtime_error(refusal + list.why_none);
  if (index < 0 || index >= std::ssize(list.gpus)) {
    throw std::runtime_error(refusal +
                             "the last GPU is cuda:" + std::to_string(list.gpus.size() - 1));
  }
  const Gpu& gpu = list.gpus[index];
  if (!gpu.supported) throw std::runtime_error(refusal + gpu.name + " is older than sm_75");
  return std::make_unique<CudaBackend>(index, gpu.name);
}

}  // namespace faf::runtime
