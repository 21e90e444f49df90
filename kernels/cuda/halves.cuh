// Moves halves in 4-, 8- and 16-byte pieces, and does the arithmetic on them in float.
#pragma once

#include "kernels/core/half.h"
#include "kernels/cuda/ptx.cuh"

namespace faf::ops::cuda {

inline constexpr int kChunk = 8;  // Halves in a 16-byte piece.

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

__device__ __forceinline__ float4 plus(float4 a, float4 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}

__device__ __forceinline__ void unpack(float4 from, float* to) {
  to[0] = from.x;
  to[1] = from.y;
  to[2] = from.z;
  to[3] = from.w;
}

// The floats that go with a chunk of halves, as two 16-byte pieces.
struct alignas(16) FloatChunk {
  float4 pieces[2];
};

__device__ __forceinline__ void load_floats(const float* from, float (&to)[kChunk]) {
  const FloatChunk chunk = *reinterpret_cast<const FloatChunk*>(from);
  unpack(chunk.pieces[0], to);
  unpack(chunk.pieces[1], to + 4);
}

__device__ __forceinline__ void store_floats(const float (&from)[kChunk], float* to) {
  *reinterpret_cast<FloatChunk*>(to) = {
      {{from[0], from[1], from[2], from[3]}, {from[4], from[5], from[6], from[7]}}};
}

// Two floats, each as the sum of two halves. A product on the tensor cores then keeps 22 bits.
struct SplitPair {
  uint32_t high, low;
};

__device__ __forceinline__ SplitPair split(float first, float second) {
  const uint32_t high = pack_halves(first, second);
  const float2 kept = unpack_halves(high);
  return {high, pack_halves(first - kept.x, second - kept.y)};
}

// Brings values up to this magnitude near the top of a half's range.
__device__ __forceinline__ float gain_for_halves(float largest) {
  return 16384 / fmaxf(largest, 1e-30F);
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
