// The devices that this build can use.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/cpu/thread_pool.h"
#include "runtime/plan/backend.h"

namespace faf::runtime {

std::unique_ptr<Backend> make_cpu_backend(ops::cpu::ThreadPool& pool,
                                          ops::cpu::ConvArithmetic arithmetic);

struct Gpu {
  std::string name;
  bool supported;
};

struct GpuList {
  std::vector<Gpu> gpus;
  std::string why_none;
};

// cuda.cpp defines these two, or no_cuda.cpp in a build without nvcc.
GpuList list_gpus();
std::unique_ptr<Backend> make_cuda_backend(int index);

inline std::optional<int> first_supported_gpu() {
  const std::vector<Gpu> gpus = list_gpus().gpus;
  for (int index = 0; index < std::ssize(gpus); ++index) {
    if (gpus[index].supported) return index;
  }
  return std::nullopt;
}

}  // namespace faf::runtime
