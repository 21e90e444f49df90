// Moves halves in 4-, 8- and 16-byte pieces, and does the arithmetic on them in float.
#pragma once

#include "kernels/core/half.h"
#include "kernels/cuda/ptx.cuh"

namespace faf::ops::cuda {

template <int kCount>
struct alignas(2 * kCount) Halves {
  uint32_t pairs[kCount / 2];
};

template <int kCount>
__device__ __forceinline__ void load_halves(const Half* from, float (&to)[kCount]) {
  const Halves<kCount> halves = *reinterpret_cast<const Halves<kCount>*>(from);
#pragma unroll
  for (int i = 0; i < kCount / 2; ++i) {
    const float2 pair = unpack_halves(halves.pairs[i]);
    to[2 * i] = pair.x;
    to[2 * i + 1] = pair.y;
  }
}

template <int kCount>
__device__ __forceinline__ void store_halves(const float (&from)[kCount], Half* to) {
  Halves<kCount> halves;
#pragma unroll
  for (int i = 0; i < kCount / 2; ++i) halves.pairs[i] = pack_halves(from[2 * i], from[2 * i + 1]);
  *reinterpret_cast<Halves<kCount>*>(to) = halves;
}

// sums += factor * from
template <int kCount>
__device__ __forceinline__ void add_halves(const Half* from, float factor, float (&sums)[kCount]) {
  float values[kCount];
  load_halves(from, values);
#pragma unroll
  for (int i = 0; i < kCount; ++i) sums[i] += factor * values[i];
}

}  // namespace faf::ops::cuda
