// Indices and reductions for one-dimensional blocks of whole warps. Every sum has a fixed order.
#pragma once

#include "kernels/core/team.h"
#include "kernels/cuda/context.h"
#include "kernels/cuda/ptx.cuh"

namespace faf::ops::cuda {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xffffffffU;

__device__ __forceinline__ int thread() { return static_cast<int>(threadIdx.x); }
__device__ __forceinline__ int lane() { return thread() % kWarp; }
__device__ __forceinline__ int warp() { return thread() / kWarp; }
__device__ __forceinline__ int block_x() { return static_cast<int>(blockIdx.x); }
__device__ __forceinline__ int block_y() { return static_cast<int>(blockIdx.y); }
__device__ __forceinline__ int target() { return static_cast<int>(blockIdx.z); }
__device__ __forceinline__ int grid_thread() {
  return block_x() * static_cast<int>(blockDim.x) + thread();
}

// Every kernel starts with this, or with await_earlier_kernels(), before it touches memory.
__device__ __forceinline__ bool enter(const Batch& batch) {
  await_earlier_kernels();
  return batch.open(target());
}

// The same for a kernel that loads its weights into registers. The first target's blocks do so
// before the wait. The rest would seldom gain by it, and first see whether their gate is open.
template <class Load>
__device__ __forceinline__ bool enter(const Batch& batch, Load load_constants) {
  await_earlier_kernels([&] {
    if (target() == 0) load_constants();
  });
  if (!batch.open(target())) return false;
  if (target() != 0) load_constants();
  return true;
}

__device__ __forceinline__ bool within(int index, int count) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(count);
}

// The whole block calls this. It is true for the last of `blocks` blocks to do so, which may then
// read what they all wrote before, past L1. The counter starts at zero, and is left at zero.
__device__ __forceinline__ bool arrives_last(unsigned* counter, int blocks) {
  const auto last = static_cast<unsigned>(blocks - 1);
  __syncthreads();  // The fence covers what the block's other threads wrote before this.
  bool is_last = false;
  if (thread() == 0) {
    __threadfence();  // Releases the block's writes.
    is_last = atomicInc(counter, last) == last;
    __threadfence();  // Acquires the others'.
  }
  return __syncthreads_or(is_last ? 1 : 0) != 0;
}

// Over each run of kLanes lanes.
template <int kLanes = kWarp>
__device__ __forceinline__ float warp_sum(float value) {
#pragma unroll
  for (int distance = kLanes / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kAllLanes, value, distance);
  }
  return value;
}

__device__ __forceinline__ Scored warp_best(Scored value) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value = better(value, {__shfl_xor_sync(kAllLanes, value.value, distance),
                           __shfl_xor_sync(kAllLanes, value.index, distance)});
  }
  return value;
}

// All of the block's threads must make the same calls. Each gets the result.
struct BlockTeam {
  __device__ static int rank() { return thread(); }
  __device__ static int size() { return static_cast<int>(blockDim.x); }
  __device__ static void wait() { __syncthreads(); }
  __device__ static float sum(float value) { return warp_sum(exchange(warp_sum(value), 0.0F)); }
  __device__ static Scored best(Scored value) {
    return warp_best(exchange(warp_best(value), nothing_scored()));
  }

  __device__ static float largest(float value) { return best({value, 0}).value; }

 private:
  template <class T>
  struct PerWarp {
    T values[kWarp];
  };

  // Hands lane i of every warp the value of warp i.
  template <class T>
  __device__ static T exchange(T value, T neutral) {
    T* const values = block_shared<PerWarp<T>>().values;
    if (lane() == 0) values[warp()] = value;
    __syncthreads();
    const T result = lane() < size() / kWarp ? values[lane()] : neutral;
    __syncthreads();
    return result;
  }
};

}  // namespace faf::ops::cuda
