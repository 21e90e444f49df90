// A convolution's weights, which each back end reorders at load.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/half.h"

namespace faf::ops {

// On the host, as [output][y][x][input].
struct ConvWeights {
  std::span<const float> values;
  int outputs, size, inputs;
};

namespace cpu {
// kInt8 has 8-bit weights with a scale for each output channel, and quantises each band of the
// input by its own range as it is read. Maps stay float either way.
enum class ConvArithmetic { kFloat, kInt8 };

// Whether this machine's instructions make kInt8 the faster of the two.
bool int8_is_faster();
// In words of 4 bytes.
size_t packed_size(const ConvWeights& weights, ConvArithmetic arithmetic);
void pack(const ConvWeights& weights, ConvArithmetic arithmetic, int32_t* packed);
}  // namespace cpu

namespace cuda {
inline constexpr int kConvTiles = 7;  // Shapes of tile that the kernel is compiled for.

std::vector<Half> pack(const ConvWeights& weights);
}  // namespace cuda

}  // namespace faf::ops
