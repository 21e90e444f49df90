#include "tools/jobs/workers.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>

#include "tools/io/file.h"
#include "tools/io/interrupt.h"

namespace faf::jobs {
namespace {

class Queue {
 public:
  explicit Queue(size_t jobs) {
    for (size_t job = 0; job < jobs; ++job) waiting_.insert(waiting_.end(), job);
  }

  bool has_work() {
    const std::scoped_lock lock(mutex_);
    return !waiting_.empty() && io::interrupting_signal() == 0;
  }

  size_t size() {
    const std::scoped_lock lock(mutex_);
    return waiting_.size();
  }

  std::optional<size_t> take() {
    const std::scoped_lock lock(mutex_);
    if (waiting_.empty() || io::interrupting_signal() != 0) return std::nullopt;
    return waiting_.extract(waiting_.begin()).value();
  }

  // True the first time that a worker of this card leaves.
  bool give_back(size_t job, int gpu) {
    const std::scoped_lock lock(mutex_);
    waiting_.insert(job);
    return troubled_.insert(gpu).second;
  }

 private:
  std::mutex mutex_;
  std::set<size_t> waiting_;
  std::set<int> troubled_;
};

template <class Error = std::exception>
std::optional<std::string> failure_of(const auto& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return io::cause_of(error);
  }
}

}  // namespace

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
  if (!devices.empty()) count = std::min(count, kJobsPerGpu * devices.size());
  if (devices.empty()) devices = {{Device::Kind::kCpu}};

  std::vector<Options> workers(count, wanted);
  for (size_t i = 0; i < count; ++i) {
    workers[i].device = devices[i % devices.size()];
    const size_t share = threads / count + (i < threads % count ? 1 : 0);
    workers[i].threads = std::min(static_cast<int>(share), kMaxDefaultThreads);
  }
  return workers;
}

std::vector<Options> hire_workers(const Options& wanted, size_t jobs, int cores,
                                  std::span<const int> gpus, const Site& site) {
  const std::vector<Options> most = plan_workers(wanted, jobs, cores, {});
  std::vector<int> working;
  for (const int gpu : gpus) {
    if (wanted.device.kind != Device::Kind::kAuto || working.size() == most.size()) break;
    Options trial = most.front();
    trial.device = {Device::Kind::kCuda, gpu};
    if (const auto fault = failure_of<std::runtime_error>([&] { site.probe(trial); })) {
      site.say(faf::format("faftrack: going on without cuda:{}: {}", gpu, *fault));
    } else {
      working.push_back(gpu);
    }
  }
  if (working.empty()) site.probe(most.front());
  return plan_workers(wanted, jobs, cores, working);
}

size_t work_through(size_t jobs, std::vector<Options> workers, const Site& site,
                    const std::function<void(size_t, const Options&)>& run,
                    const std::function<void(size_t, const std::string&)>& on_failure) {
  Queue queue(jobs);
  std::atomic<size_t> finished = 0;
  // False if the worker has left.
  const auto work = [&](const Options& worker) {
    while (const std::optional<size_t> job = queue.take()) {
      const std::optional<std::string> failure = failure_of([&] { run(*job, worker); });
      if (!failure) ++finished;
      if (!failure || io::interrupting_signal() != 0) continue;
      const bool on_gpu = worker.device.kind == Device::Kind::kCuda;
      if (const auto fault = on_gpu ? failure_of([&] { site.probe(worker); }) : std::nullopt) {
        if (queue.give_back(*job, worker.device.index))
          site.say(faf::format("faftrack: cuda:{} takes fewer jobs or none from now on: {}",
                               worker.device.index, *fault));
        return false;
      }
      on_failure(*job, *failure);
    }
    return true;
  };
  // A job may come back after the other workers have found the queue empty.
  while (!workers.empty() && queue.has_work()) {
    std::vector<Options> staying;
    std::mutex mutex;
    std::vector<std::jthread> threads;
    for (const Options& worker : workers) {
      threads.emplace_back([&, worker] {
        if (!work(worker)) return;
        const std::scoped_lock lock(mutex);
        staying.push_back(worker);
      });
    }
    threads.clear();
    workers = std::move(staying);
  }
  if (queue.has_work())
    site.say(faf::format("faftrack: {} of {} jobs were not tried, as no GPU works any more",
                         queue.size(), jobs));
  return finished;
}

}  // namespace faf::jobs
