#include "kernels/cpu/thread_pool.h"

#include <hwy/cache_control.h>

#include <chrono>

namespace faf::ops::cpu {
namespace {

// Ops follow each other within microseconds and a wake-up costs tens of them, so spin first.
constexpr std::chrono::microseconds kSpin{200};

void await_change(const std::atomic<int>& value, int seen) {
  const auto deadline = std::chrono::steady_clock::now() + kSpin;
  while (value.load(std::memory_order_acquire) == seen) {
    if (std::chrono::steady_clock::now() > deadline) value.wait(seen);
    hwy::Pause();
  }
}

}  // namespace

ThreadPool::ThreadPool(int threads) {
  try {
    for (int thread = 1; thread < threads; ++thread) {
      workers_.emplace_back([this, thread] { work(thread); });
    }
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  stopping_ = true;
  ++epoch_;
  epoch_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run(const Job& job) {
  if (job.tasks == 1 || workers_.empty()) return job.run_alone();
  publish(main_, job);
  finish(main_);
}

void ThreadPool::publish(Queue& queue, const Job& job) {
  if (job.tasks <= 0) return;
  queue.job = job;
  queue.front = 0;
  queue.back.store(job.tasks, std::memory_order_relaxed);
  queue.unfinished.store(job.tasks, std::memory_order_relaxed);
  queue.unclaimed.store(job.tasks, std::memory_order_release);
  ++epoch_;
  epoch_.notify_all();
}

bool ThreadPool::run_one(Queue& queue, int thread) {
  int left = queue.unclaimed.load(std::memory_order_relaxed);
  while (left > 0) {
    if (!queue.unclaimed.compare_exchange_weak(left, left - 1, std::memory_order_acquire)) continue;
    // The job is read only after the claim: it cannot be replaced while a task is unfinished.
    const Job& job = queue.job;
    job.call(job.closure, thread == 0 ? queue.front++ : --queue.back, thread);
    if (--queue.unfinished == 0) queue.unfinished.notify_one();
    return true;
  }
  return false;
}

void ThreadPool::finish(Queue& queue) {
  while (run_one(queue, 0)) {
  }
  while (const int left = queue.unfinished.load(std::memory_order_acquire)) {
    await_change(queue.unfinished, left);
  }
}

void ThreadPool::work(int thread) {
  for (int seen = epoch_; !stopping_; seen = epoch_) {
    while (run_one(side_, thread) || run_one(main_, thread)) {
    }
    await_change(epoch_, seen);
  }
}

}  // namespace faf::ops::cpu
