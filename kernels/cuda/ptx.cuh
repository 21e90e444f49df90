// Everything that only a GPU can run. The tests' emulator replaces this one header.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>

namespace faf::ops::cuda {

// The block's instance of T in shared memory, uninitialised.
template <class T>
__device__ __forceinline__ T& block_shared() {
  __shared__ T instance;
  return instance;
}

__device__ __forceinline__ float2 unpack_halves(uint32_t pair) {
  return __half22float2(*reinterpret_cast<const __half2*>(&pair));
}

__device__ __forceinline__ uint32_t pack_halves(float first, float second) {
  const __half2 pair = __floats2half2_rn(first, second);
  return *reinterpret_cast<const uint32_t*>(&pair);
}

__device__ __forceinline__ uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// From sm_90 on a kernel may start while the one before it still runs, which hides the launch. This
// waits until that one's writes can be read, and lets the next kernel start in turn.
__device__ __forceinline__ void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// The same after `load_constants`, which may read only memory that the kernel before does not
// write.
template <class Load>
__device__ __forceinline__ void await_earlier_kernels(Load load_constants) {
  load_constants();
  await_earlier_kernels();
}

// Starts a copy from global to shared memory. Where `valid` is false it writes zeros, and `from`
// may be any address. sm_75 has no asynchronous copy, so there it completes at once.
template <bool kThroughL1 = false>
__device__ __forceinline__ void copy_async(uint4* to, const uint4* from, bool valid) {
#if __CUDA_ARCH__ >= 800
#define FAF_COPY(cache)                                                               \
  asm volatile("{ .reg .pred ignore; setp.eq.u32 ignore, %2, 0; cp.async." cache      \
               ".shared.global [%0], [%1], 16, ignore; }" ::"r"(shared_address(to)),  \
               "l"(__cvta_generic_to_global(from)), "r"(static_cast<uint32_t>(valid)) \
               : "memory")
  if constexpr (kThroughL1) {
    FAF_COPY("ca");
  } else {
    FAF_COPY("cg");
  }
#undef FAF_COPY
#else
  *to = valid ? __ldg(from) : uint4{};
#endif
}

// Closes a group of copies.
__device__ __forceinline__ void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for this thread's groups of copies, except the newest kPending.
template <int kPending>
__device__ __forceinline__ void wait_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
#endif
}

// Loads four 8 x 8 matrices of halves from shared memory. Lane 8m + r names row r of matrix m.
__device__ __forceinline__ void load_matrices(uint32_t (&matrices)[4], const uint4* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(matrices[0]), "=r"(matrices[1]), "=r"(matrices[2]), "=r"(matrices[3])
               : "r"(shared_address(row))
               : "memory");
}

// sums[16 x 8] += a[16 x 8] b[8 x 8], the largest shape that sm_75 has.
__device__ __forceinline__ void mma_16x8x8(float (&sums)[4], uint32_t a0, uint32_t a1, uint32_t b) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a0), "r"(a1), "r"(b));
}

// sums[16 x 8] += a[16 x 16] b[16 x 8] on the tensor cores: halves in, float sums.
__device__ __forceinline__ void mma_16x8x16(float (&sums)[4], const uint32_t (&a)[4], uint32_t b0,
                                            uint32_t b1) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
  mma_16x8x8(sums, a[0], a[1], b0);
  mma_16x8x8(sums, a[2], a[3], b1);
#endif
}

// The same for every pair of a tile of `a` and one of `b`, whose rows each hold two tiles.
template <int kRows, int kPairs>
__device__ __forceinline__ void mma_tiles(float (*sums)[2 * kPairs][4],
                                          const uint32_t (&a)[kRows][4],
                                          const uint32_t (&b)[kPairs][4]) {
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
#pragma unroll
    for (int n = 0; n < 2 * kPairs; ++n)
      mma_16x8x16(sums[row][n], a[row], b[n / 2][n % 2 * 2], b[n / 2][n % 2 * 2 + 1]);
  }
}

}  // namespace faf::ops::cuda
