#include "kernels/conv/cpu_panels.h"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/conv/cpu_panels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

using cpu::kPanelChannels;

// Writes the weights as levels from -127 to 127, and `ending` as the panel's last two rows have it.
void quantise(const std::vector<float>& weights, int8_t* levels, int32_t* ending) {
  Floats largest = splat(1e-20F);
  for (size_t i = 0; i < weights.size(); i += kLanes)
    largest = hn::Max(largest, hn::Abs(load(&weights[i])));
  const float to_level = 127 / max_lane(largest);
  const hn::Rebind<int8_t, FloatTag> bytes;
  Ints total = hn::Zero(kInts);
  for (size_t i = 0; i < weights.size(); i += kLanes) {
    const Ints level = hn::NearestInt(hn::Mul(load(&weights[i]), splat(to_level)));
    hn::StoreU(hn::DemoteTo(bytes, level), bytes, levels + i);
    total = hn::Add(total, level);
  }
  ending[0] = std::bit_cast<int32_t>(1 / to_level);
  ending[kPanelChannels] =
      std::bit_cast<int32_t>(sum_lanes(hn::ConvertTo(kFloats, total)) / to_level);
}

}  // namespace

void pack_panels(const ConvWeights& weights, cpu::ConvArithmetic arithmetic, int32_t* packed) {
  const cpu::PanelShape panel(weights.size, weights.inputs, arithmetic);
  const int row_values = weights.size * weights.inputs;
  const int padded_row = panel.run * cpu::kWordBytes / value_bytes(arithmetic);
  const int depth_words = weights.size * panel.run;
  std::vector<float> kernel(hwy::RoundUpTo(weights.size * padded_row, kRowMultiple));
  std::vector<int8_t> levels(kernel.size());
  for (int output = 0; output < weights.outputs; ++output) {
    for (int row = 0; row < weights.size; ++row) {
      std::copy_n(&weights.values[(output * weights.size + row) * row_values], row_values,
                  &kernel[row * padded_row]);
    }
    int32_t* const column =
        packed + output / kPanelChannels * panel.words + output % kPanelChannels;
    const void* words = kernel.data();
    if (arithmetic == cpu::ConvArithmetic::kInt8) {
      quantise(kernel, levels.data(), column + depth_words * kPanelChannels);
      words = levels.data();
    }
    for (int i = 0; i < depth_words; ++i) {
      std::memcpy(column + i * kPanelChannels, static_cast<const int32_t*>(words) + i,
                  cpu::kWordBytes);
    }
  }
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(pack_panels);
void cpu::pack(const ConvWeights& weights, ConvArithmetic arithmetic, int32_t* packed) {
  HWY_DYNAMIC_DISPATCH(pack_panels)(weights, arithmetic, packed);
}

size_t cpu::packed_size(const ConvWeights& weights, ConvArithmetic arithmetic) {
  return static_cast<size_t>(ceil_div(weights.outputs, kPanelChannels)) *
         PanelShape(weights.size, weights.inputs, arithmetic).words;
}

}  // namespace faf::ops
#endif
