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

  static int count_open(const Batch& batch) {
    int open = 0;
    for (int target = 0; target < batch.size; ++target) open += batch.open(target) ? 1 : 0;
    return open;
  }

  // Calls task(target, index, scratch) for every open target and each index below `count`. Closed
  // targets get no tasks, so free slots cost the threads nothing.
  template <class Task>
  void for_each(const Batch& batch, int count, const Task& task) {
    constexpr int kRound = 1024;
    int open[kRound];
    const auto numbered = [&](int number, int thread) {
      task(open[number / count], number % count,
           Scratch(scratch_.get() + thread * Scratch::kBytes));
    };
    for (int target = 0; target < batch.size;) {
      int listed = 0;
      for (; target < batch.size && listed < kRound; ++target) {
        if (batch.open(target)) open[listed++] = target;
      }
      pool_.run(ThreadPool::job(listed * count, numbered));
    }
  }

 private:
  ThreadPool& pool_;
  hwy::AlignedFreeUniquePtr<std::byte[]> scratch_;
};

}  // namespace faf::ops::cpu
