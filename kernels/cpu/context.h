// What a CPU op runs on: threads, and scratch memory for each of them.
#pragma once

#include <hwy/aligned_allocator.h>
#include <hwy/base.h>

#include <cstddef>
#include <new>
#include <optional>

#include "kernels/core/views.h"
#include "kernels/cpu/thread_pool.h"

namespace faf::ops::cpu {

// A task's temporary arrays. Passing it by value frees what the callee took.
class Scratch {
 public:
  // The ops' check() functions keep every task below this. Untouched pages cost nothing.
  static constexpr size_t kBytes = size_t{8} << 20U;

  explicit Scratch(std::byte* memory) : memory_(memory) {}

  template <class T>
  T* take(int count) {
    T* const array = reinterpret_cast<T*>(memory_ + used_);
    used_ += hwy::RoundUpTo(count * sizeof(T), HWY_ALIGNMENT);
    HWY_ASSERT(used_ <= kBytes);
    return array;
  }

 private:
  std::byte* memory_;
  size_t used_ = 0;
};

class Context {
 public:
  explicit Context(ThreadPool& pool)
      : pool_(&pool),
        owned_(hwy::AllocateAligned<std::byte>(pool.threads() * Scratch::kBytes)),
        scratch_(owned_.get()) {
    if (!owned_) throw std::bad_alloc();
  }

  // These serve one target of any batch: with all threads, or within a task on one of them.
  Context for_target(int target) const { return {pool_, scratch_, target}; }
  Context for_target(int target, int thread) const {
    return {nullptr, scratch_ + thread * Scratch::kBytes, target};
  }

  int threads() const { return pool_ != nullptr ? pool_->threads() : 1; }
  // How many of the batch's targets it serves.
  int served(const Batch& batch) const { return only_ ? 1 : batch.size; }

  // Calls task(target, index, scratch) for every open target and each index below `count`.
  template <class Task>
  void for_each(const Batch& batch, int count, const Task& task) {
    const int first = only_.value_or(0);
    const auto numbered = [&](int number, int thread) {
      const int target = first + number / count;
      if (batch.open(target))
        task(target, number % count, Scratch(scratch_ + thread * Scratch::kBytes));
    };
    bool any_open = false;
    for (int i = 0; i < served(batch); ++i) any_open |= batch.open(first + i);
    if (!any_open) return;
    const ThreadPool::Job job = ThreadPool::job(served(batch) * count, numbered);
    if (pool_ != nullptr) return pool_->run(job);
    job.run_alone();
  }

 private:
  Context(ThreadPool* pool, std::byte* scratch, int only)
      : pool_(pool), scratch_(scratch), only_(only) {}

  ThreadPool* pool_;
  hwy::AlignedFreeUniquePtr<std::byte[]> owned_;
  std::byte* scratch_;
  std::optional<int> only_;
};

}  // namespace faf::ops::cpu
