#include "runtime/backends/cuda/backend.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace faf::runtime {

using ops::cuda::check;
using ops::cuda::Launch;

namespace {

int driver_version() {
  int version = 0;
  check(cudaDriverGetVersion(&version), "ask for the driver's version");
  return version;
}

std::string version_text(int version) {
  return faf::format("{}.{}", version / 1000, version % 1000 / 10);
}

int attribute(cudaDeviceAttr which, int index) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, index), "describe a GPU");
  return value;
}

// Graphs can hold such launches from CUDA 12.3 on. The variable tells a race from a wrong kernel.
bool starts_kernels_early() {
  const char* const wanted = std::getenv("FAF_EARLY_LAUNCH");
  return std::min(CUDART_VERSION, driver_version()) >= 12030 &&
         (wanted == nullptr || std::strcmp(wanted, "0") != 0);
}

// Machine code runs on later cards of its generation, but a Jetson's only on its own, and a Jetson
// runs no other. Failing that, the driver must compile the PTX.
std::string obstacle(int capability, bool is_jetson) {
  constexpr int kOrin = 87;
  const std::vector<int> built = built_architectures();
  if (capability < 75) return "is older than sm_75";
  const auto runs = [&](int arch) {
    if (is_jetson || arch == kOrin) return arch == capability;
    return arch / 10 == capability / 10 && arch <= capability;
  };
  if (std::ranges::any_of(built, runs)) return {};
  if (capability >= built.back() && driver_version() >= CUDART_VERSION) return {};
  return faf::format("needs a build with CUDA_ARCHS={}", capability);
}

}  // namespace

CudaBackend::CudaBackend(int index, const Gpu& gpu, const CudaOptions& options)
    : index_(index),
      name_(gpu.name),
      options_(options),
      cache_(gpu.identity),
      multiprocessors_(attribute(cudaDevAttrMultiProcessorCount, index)),
      starts_kernels_early_(starts_kernels_early()),
      uploader_(options.pool) {
  const DeviceScope scope(index_);
  stream_ = make_stream();
}

std::byte* CudaBackend::allocate_bytes(size_t bytes) {
  const DeviceScope scope(index_);
  std::byte* const block =
      blocks_.emplace_back(make_device_memory(std::max<size_t>(bytes, 1))).get();
  check(cudaMemsetAsync(block, 0, bytes, stream()), "clear memory");
  return block;
}

std::byte* CudaBackend::allocate_visible_bytes(size_t bytes) {
  const DeviceScope scope(index_);
  std::byte* const block = blocks_.emplace_back(make_pinned_memory(bytes)).get();
  std::memset(block, 0, bytes);
  return block;
}

void CudaBackend::copy_bytes(void* to, const void* from, size_t bytes) {
  const DeviceScope scope(index_);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copy memory");
}

void CudaBackend::copy_now(void* to, const void* from, size_t bytes) {
  copy_bytes(to, from, bytes);
  wait();
}

void CudaBackend::wait() {
  const DeviceScope scope(index_);
  check(cudaStreamSynchronize(stream()), "finish its work");
}

void CudaBackend::make_readable(std::span<const Image> images,
                                std::span<const SearchRegion> regions,
                                std::span<ops::Frame> frames) {
  const DeviceScope scope(index_);
  uploader_.make_readable(images, regions, frames, stream());
}

const void* CudaBackend::pack(const ops::ConvWeights& weights) {
  return upload(ops::cuda::pack(weights));
}

std::vector<Launch> CudaBackend::prepare(std::span<const Step> steps) {
  launches_.clear();
  ops::cuda::Context& context = *this;
  std::vector<ops::OctaveConv> layers;
  const auto end_layers = [&] {
    ops::launch(layers, context);
    layers.clear();
  };
  for (const Step& step : steps) {
    std::visit(
        [&]<class AnOp>(const AnOp& op) {
          if constexpr (std::is_same_v<AnOp, ops::OctaveConv>) {
            layers.push_back(op);
          } else {
            end_layers();
            ops::launch(op, context);
          }
        },
        step.op);
  }
  end_layers();
  return std::move(launches_);
}

Graph CudaBackend::chain(std::span<const Launch> launches) const {
  return make_graph(
      launches, starts_kernels_early_ && std::ranges::all_of(launches, &Launch::can_start_early));
}

Program CudaBackend::program(const Graph& graph) {
  return [this, graph] {
    const DeviceScope scope(index_);
    check(cudaGraphLaunch(graph.get(), stream()), "launch a graph");
  };
}

Program CudaBackend::compile(const Plan& plan) {
  const DeviceScope scope(index_);
  const Graph graph = chain(prepare(plan.steps()));
  cache_.save();
  return program(graph);
}

// In a graph, as it will run: alone, a small kernel takes less time than its launch.
float CudaBackend::milliseconds(const Launch& launch) const {
  constexpr int kRepeats = 8;
  constexpr int kRounds = 4;
  const Graph graph = chain(std::vector(kRepeats, launch));
  const Event start = make_event(cudaEventDefault);
  const Event end = make_event(cudaEventDefault);
  float least = INFINITY;
  for (int round = 0; round < kRounds; ++round) {
    check(cudaEventRecord(start.get(), stream()), "start a timing");
    check(cudaGraphLaunch(graph.get(), stream()), "launch a graph");
    check(cudaEventRecord(end.get(), stream()), "end a timing");
    check(cudaStreamSynchronize(stream()), "finish a timing");
    float elapsed = 0;
    check(cudaEventElapsedTime(&elapsed, start.get(), end.get()), "read a timing");
    least = std::min(least, elapsed);
  }
  return least;
}

size_t CudaBackend::fastest(const std::string& shape, std::span<const Launch> trials) {
  if (!options_.tune) return 0;
  if (const std::optional<size_t> known = cache_.find(shape); known && *known < trials.size())
    return *known;
  std::vector<float> times;
  for (const Launch& trial : trials) times.push_back(milliseconds(trial));
  const size_t best = std::ranges::min_element(times) - times.begin();
  cache_.keep(shape, best);
  return best;
}

GpuList list_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) cudaGetLastError();
  if (status == cudaErrorInsufficientDriver) {
    if (driver_version() == 0) return {{}, "there is no NVIDIA driver"};
    return {{},
            faf::format("the NVIDIA driver is for CUDA {}, but this build needs one for {}",
                        version_text(driver_version()), version_text(CUDART_VERSION))};
  }
  if (status != cudaSuccess) return {{}, cudaGetErrorString(status)};
  GpuList list;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties = {};
    if (const cudaError_t error = cudaGetDeviceProperties(&properties, index);
        error != cudaSuccess) {
      cudaGetLastError();
      list.gpus.push_back(
          {"a card", faf::format("does not answer: {}", cudaGetErrorString(error)), {}});
      continue;
    }
    const int capability = 10 * properties.major + properties.minor;
    const std::string name = faf::format("{}, sm_{}", &properties.name[0], capability);
    list.gpus.push_back(
        {name, obstacle(capability, properties.integrated != 0),
         faf::format("{}, {} SMs, card {}:{}, driver {}, kernels {}{}", name,
                     properties.multiProcessorCount, properties.pciDomainID, properties.pciBusID,
                     version_text(driver_version()), kernels_checksum(),
                     starts_kernels_early() ? "" : ", late launch")});
  }
  return list;
}

std::unique_ptr<Backend> make_cuda_backend(int index, const CudaOptions& options) {
  return std::make_unique<CudaBackend>(index, usable_gpu(index), options);
}

}  // namespace faf::runtime
