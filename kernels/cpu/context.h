// What a CPU op runs on: threads, and scratch memory for each of them.
#pragma once

#include <hwy/aligned_allocator.h>
#include <hwy/base.h>

#include <cstddef>
#include <new>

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
      : pool_(pool), scratch_(hwy::AllocateAligned<std::byte>(pool.threads() * Scratch::kBytes)) {
    if (!scratch_) throw std::bad_alloc();
  }

  int threads() const { return pool_.threads(); }

  // Calls task(target, index, scratch) for every open target and each index below `count`.
  template <class Task>
  void for_each(const Batch& batch, int count, const Task& task) {
    const auto numbered = [&](int number, int thread) {
      const int target = number / count;
      if (batch.open(target)) {
        task(target, number % count, Scratch(scratch_.get() + thread * Scratch::kBytes));
      }
    };
    bool any_open = false;
    for (int target = 0; target < batch.size; ++target) any_open |= batch.open(target);
    if (any_open) pool_.run(ThreadPool::job(batch.size * count, numbered));
  }

 private:
  ThreadPool& pool_;
  hwy::AlignedFreeUniquePtr<std::byte[]> scratch_;
};

}  // namespace faf::ops::cpu
