#include "runtime/devices.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <set>

#include "kernels/cpu/instructions.h"
#include "kernels/cuda/failure.h"
#include "runtime/arguments.h"
#include "runtime/cores.h"
#include "runtime/gpu_check.h"

namespace faf {
namespace {

constexpr int kMaxThreads = 256;

ops::cpu::ConvArithmetic cpu_arithmetic(bool exact) {
  return !exact && ops::cpu::int8_is_faster() ? ops::cpu::ConvArithmetic::kInt8
                                              : ops::cpu::ConvArithmetic::kFloat;
}

void say_passed_over(int gpu, const char* cause) {
  static std::mutex mutex;
  static std::set<int> named;
  const std::scoped_lock lock(mutex);
  if (!named.insert(gpu).second) return;
  std::fputs(
      faf::format("faftrack: trying the next device in place of cuda:{}: {}\n", gpu, cause).c_str(),
      stderr);
}

}  // namespace

void runtime::on_first_working_device(const Device& wanted,
                                      const std::function<void(const Device&)>& set_up) {
  if (wanted.kind != Device::Kind::kAuto) return set_up(wanted);
  for (const int gpu : supported_gpus()) {
    try {
      return set_up({Device::Kind::kCuda, gpu});
    } catch (const ops::cuda::Failure& failure) {
      say_passed_over(gpu, failure.what());
    }
  }
  set_up({Device::Kind::kCpu});
}

int runtime::thread_count(int asked) {
  check_range("threads", asked, 0, kMaxThreads);
  return asked > 0 ? asked : std::min(usable_cores(), kMaxDefaultThreads);
}

std::unique_ptr<runtime::Backend> runtime::make_backend(const Device& device, bool exact_cpu,
                                                        ops::cpu::ThreadPool& pool,
                                                        SharedWeights* shared) {
  std::unique_ptr<Backend> backend;
  on_first_working_device(device, [&](const Device& tried) {
    if (tried.kind == Device::Kind::kCpu) {
      backend = make_cpu_backend(pool, cpu_arithmetic(exact_cpu), shared);
    } else {
      check_gpu_once(tried.index, pool);
      backend = make_cuda_backend(tried.index, {.tune = true, .pool = &pool});
    }
  });
  return backend;
}

bool cpu_uses_int8() { return ops::cpu::int8_is_faster(); }

int usable_cores() { return runtime::usable_cores(); }

std::vector<int> usable_gpus() { return runtime::supported_gpus(); }

Device Device::parse(std::string_view text) {
  if (text == "auto") return {Kind::kAuto};
  if (text == "cpu") return {Kind::kCpu};
  Device gpu = {Kind::kCuda};
  if (text == "cuda") return gpu;
  if (text.starts_with("cuda:")) {
    const auto [end, error] = std::from_chars(text.begin() + 5, text.end(), gpu.index);
    if (error == std::errc() && end == text.end()) return gpu;
  }
  runtime::reject("the device '{}' is not auto, cpu, cuda or cuda:N", text);
}

std::vector<std::string> describe_devices() {
  ops::cpu::ThreadPool pool(1);
  const std::string cpu = runtime::make_cpu_backend(pool, cpu_arithmetic(false))->name();
  std::vector<std::string> lines = {faf::format("{}, {} cores", cpu, usable_cores())};
  const runtime::GpuList list = runtime::list_gpus();
  if (list.gpus.empty()) lines.push_back("no GPU: " + list.why_none);
  for (size_t i = 0; i < list.gpus.size(); ++i) {
    const runtime::Gpu& gpu = list.gpus[i];
    lines.push_back(faf::format("cuda:{} ({}){}{}", i, gpu.name,
                                gpu.obstacle.empty() ? "" : ", which ", gpu.obstacle));
  }
  return lines;
}

void limit_cpu(CpuInstructions most) {
  ops::cpu::allow_avx512(most == CpuInstructions::kBest);
  ops::cpu::allow_dot_products(most != CpuInstructions::kAvx2);
}

}  // namespace faf
