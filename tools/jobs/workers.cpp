#include "tools/jobs/workers.h"

#include <algorithm>
#include <stdexcept>

namespace faf::jobs {

std::vector<Options> plan_workers(const Options& wanted, size_t jobs, int cores,
                                  std::span<const int> gpus) {
  if (wanted.threads < 0) throw std::invalid_argument("the number of threads is negative");
  const int threads = wanted.threads > 0 ? wanted.threads : cores;
  std::vector<Device> devices;
  if (wanted.device.kind == Device::Kind::kCuda) devices = {wanted.device};
  if (wanted.device.kind == Device::Kind::kAuto) {
    for (const int gpu : gpus) devices.push_back({Device::Kind::kCuda, gpu});
  }
  size_t count = std::min<size_t>(jobs, threads);
  if (!devices.empty()) count = std::min(count, devices.size());
  devices.resize(count, {Device::Kind::kCpu});

  std::vector<Options> workers(count, wanted);
  for (size_t i = 0; i < count; ++i) {
    workers[i].device = devices[i];
    const size_t share = threads / count + (i < threads % count ? 1 : 0);
    workers[i].threads = std::min(static_cast<int>(share), kMaxDefaultThreads);
  }
  return workers;
}

}  // namespace faf::jobs
