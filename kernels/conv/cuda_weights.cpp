#include "kernels/conv/cuda_weights.h"

namespace faf::ops::cuda {
namespace {

// [group][step][lane][8]: the lane's two registers for each of the group's two tiles.
std::vector<Half> pack_stem(const ConvWeights& weights) {
  std::vector<Half> packed(static_cast<size_t>(weights.outputs) * kStemSteps * 16);
  const float* value = weights.values.data();
  for (int output = 0; output < weights.outputs; ++output) {
    const int column = column_of(output);
    for (int tap = 0; tap < Stem::kSize * Stem::kSize; ++tap) {
      for (int c = 0; c < Stem::kInputs; ++c) {
        const int depth = (tap + tap / Stem::kSize + 1) * kImageChannels + c;
        const int step = output / kGroupChannels * kStemSteps + depth / 16;
        const int lane = column % 8 * 4 + depth % 8 / 2;
        packed[(step * 32 + lane) * 8 + column / 8 * 4 + depth % 16 / 8 * 2 + depth % 2] =
            to_half(*value++);
      }
    }
  }
  return packed;
}

}  // namespace

std::vector<Half> pack(const ConvWeights& weights) {
  if (weights.inputs == Stem::kInputs) return pack_stem(weights);
  const int depth = weights.size * weights.size * weights.inputs;
  std::vector<Half> packed(static_cast<size_t>(weights.outputs) * packed_depth(depth));
  const float* value = weights.values.data();
  for (int output = 0; output < weights.outputs; ++output) {
    for (int i = 0; i < depth; ++i)
      packed[packed_index(weights.outputs, output, i)] = to_half(*value++);
  }
  return packed;
}

}  // namespace faf::ops::cuda
