#include "kernels/conv/cpu_panels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace faf::ops::cpu {
namespace {

void pack_floats(std::span<const float> kernel, int32_t* column) {
  for (const float weight : kernel) {
    *column = std::bit_cast<int32_t>(weight);
    column += kPanelChannels;
  }
}

void pack_bytes(std::span<const float> kernel, int32_t* column) {
  float largest = 1e-20F;
  for (const float weight : kernel) largest = std::max(largest, std::abs(weight));
  const float to_level = 127 / largest;
  int total = 0;
  for (size_t first = 0; first < kernel.size(); first += 4, column += kPanelChannels) {
    int8_t levels[4];
    for (int i = 0; i < 4; ++i) {
      levels[i] = static_cast<int8_t>(std::lrint(kernel[first + i] * to_level));
      total += levels[i];
    }
    std::memcpy(column, levels, sizeof levels);
  }
  column[0] = std::bit_cast<int32_t>(1 / to_level);
  column[kPanelChannels] = std::bit_cast<int32_t>(static_cast<float>(total) / to_level);
}

}  // namespace

std::vector<int32_t> pack(const ConvWeights& weights, ConvArithmetic arithmetic) {
  const int depth = weights.size * weights.size * weights.inputs;
  const size_t words = panel_words(depth, arithmetic);
  std::vector<int32_t> packed(ceil_div(weights.outputs, kPanelChannels) * words);
  const auto pack_channel = arithmetic == ConvArithmetic::kInt8 ? pack_bytes : pack_floats;
  for (int output = 0; output < weights.outputs; ++output) {
    pack_channel(weights.values.subspan(output * depth, depth),
                 &packed[output / kPanelChannels * words + output % kPanelChannels]);
  }
  return packed;
}

}  // namespace faf::ops::cpu
