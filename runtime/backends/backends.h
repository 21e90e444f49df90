// The devices that this build can use.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "kernels/cpu/thread_pool.h"
#include "runtime/plan/backend.h"

namespace faf::runtime {

// One model's weights as the CPU reads them. They are laid out once, for all of its trackers.
struct SharedWeights {
  std::mutex mutex;
  std::map<std::pair<std::string, ops::cpu::ConvArithmetic>, std::shared_ptr<const void>> blocks;
};

// `shared` must outlive the back end.
std::unique_ptr<Backend> make_cpu_backend(ops::cpu::ThreadPool& pool,
                                          ops::cpu::ConvArithmetic arithmetic,
                                          SharedWeights* shared = nullptr);

struct Gpu {
  std::string name;
  std::string obstacle;  // Empty if it can be used.
  std::string identity;  // Differs whenever the card, its driver's CUDA version or the kernels do.
};

struct GpuList {
  std::vector<Gpu> gpus;
  std::string why_none;
};

struct CudaOptions {
  // Times the convolutions' tiles, unless the cache has them. That overwrites a plan's maps as it
  // is compiled. Otherwise each layer takes `tile`, or the first that suits it.
  bool tune = false;
  std::optional<int> tile = {};
  ops::cpu::ThreadPool* pool = nullptr;  // Helps to gather large uploads.
};

// cuda/ defines these two, or no_cuda.cpp in a build without nvcc.
GpuList list_gpus();
std::unique_ptr<Backend> make_cuda_backend(int index, const CudaOptions& options = {});

// Throws std::runtime_error with the reason if there is no such GPU, or it cannot run the kernels.
inline Gpu usable_gpu(int index) {
  const GpuList list = list_gpus();
  const std::string refusal = faf::format("cannot use cuda:{}: ", index);
  if (list.gpus.empty()) throw std::runtime_error(refusal + list.why_none);
  if (index < 0 || index >= std::ssize(list.gpus))
    throw std::runtime_error(
        faf::format("{}the last GPU is cuda:{}", refusal, list.gpus.size() - 1));
  const Gpu& gpu = list.gpus[index];
  if (!gpu.obstacle.empty()) throw std::runtime_error(refusal + gpu.name + ' ' + gpu.obstacle);
  return gpu;
}

inline std::vector<int> supported_gpus() {
  const std::vector<Gpu> gpus = list_gpus().gpus;
  std::vector<int> indices;
  for (int index = 0; index < std::ssize(gpus); ++index) {
    if (gpus[index].obstacle.empty()) indices.push_back(index);
  }
  return indices;
}

inline std::optional<int> first_supported_gpu() {
  const std::vector<int> indices = supported_gpus();
  return indices.empty() ? std::nullopt : std::optional(indices.front());
}

}  // namespace faf::runtime
