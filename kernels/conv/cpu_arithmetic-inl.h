// The two ways that the CPU convolution multiplies: how each stages its input, takes one step of
// the sum, and turns the sum into floats.
#if defined(FAF_CPU_ARITHMETIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FAF_CPU_ARITHMETIC_INL_H
#undef FAF_CPU_ARITHMETIC_INL_H
#else
#define FAF_CPU_ARITHMETIC_INL_H
#endif

#include <algorithm>
#include <cmath>

#include "kernels/conv/cpu_panels.h"
#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

class FloatArithmetic {
 public:
  static constexpr cpu::ConvArithmetic kKind = cpu::ConvArithmetic::kFloat;
  using Tag = FloatTag;

  FloatArithmetic(const float* /*values*/, int /*count*/) {}

  static void stage(const float* values, int count, float* words) { convert(values, words, count); }
  static float zero_word() { return 0; }

  static HWY_INLINE Floats step(Floats inputs, Floats weights, Floats sums) {
    return hn::MulAdd(inputs, weights, sums);
  }

  struct Decoder {
    HWY_INLINE Floats operator()(const float* sums) const { return load(sums); }
  };
  static HWY_INLINE Decoder decoder(const float* /*panel_end*/) { return {}; }
};

// sums += the dot products of each lane's four unsigned bytes with its four signed ones.
// Highway has this only from 1.0.5 on, which Debian 12 lacks.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
constexpr int kInputLevels = 255;
HWY_INLINE Ints add_byte_products(Ints inputs, Ints weights, Ints sums) {
  // This target implies VNNI, but Highway 1.0.3 does not enable its intrinsics.
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(inputs.raw), "v"(weights.raw));
  return sums;
}
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
constexpr int kInputLevels = 127;  // Any more, and the 16-bit sum of a pair could saturate.
HWY_INLINE Ints add_byte_products(Ints inputs, Ints weights, Ints sums) {
  // One statement serves both vector widths, and needs a single spare register.
  Ints products;
  asm("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
      : "+v"(sums.raw), "=&v"(products.raw)
      : "v"(inputs.raw), "vm"(weights.raw), "vm"(hn::Set(kInts, 0x10001).raw));
  return sums;
}
#else
constexpr int kInputLevels = 255;
HWY_INLINE Ints add_byte_products(Ints inputs, Ints weights, Ints sums) {
  FAF_UNROLL
  for (int bits = 0; bits < 32; bits += 8) {
    const Ints input = hn::And(hn::ShiftRightSame(inputs, bits), hn::Set(kInts, 255));
    const Ints weight = hn::ShiftRight<24>(hn::ShiftLeftSame(weights, 24 - bits));
    sums = hn::Add(sums, hn::Mul(input, weight));
  }
  return sums;
}
#endif

class ByteArithmetic {
 public:
  static constexpr cpu::ConvArithmetic kKind = cpu::ConvArithmetic::kInt8;
  using Tag = IntTag;

  // Spreads the levels over the range of these values, with one level exactly at zero.
  ByteArithmetic(const float* values, int count) {
    // Two chains each, from either end, hide the latency of a comparison.
    Floats low[2] = {splat(0), splat(0)};
    Floats high[2] = {splat(0), splat(0)};
    for (int i = 0, j = count - kLanes; i <= j; i += kLanes, j -= kLanes) {
      low[0] = hn::Min(low[0], load(values + i));
      low[1] = hn::Min(low[1], load(values + j));
      high[0] = hn::Max(high[0], load(values + i));
      high[1] = hn::Max(high[1], load(values + j));
    }
    const float below = max_lane(hn::Neg(hn::Min(low[0], low[1])));
    const float above = max_lane(hn::Max(high[0], high[1]));
    // One level is spare, for the rounding of the zero.
    step_ = std::max(below + above, 1e-20F) / (kInputLevels - 1);
    zero_ = std::ceil(below / step_);
  }

  void stage(const float* values, int count, int32_t* words) const {
    const hn::Rebind<uint8_t, FloatTag> bytes;
    const Floats to_level = splat(1 / step_);
    const Floats zero = splat(zero_);
    for (int i = 0; i < count; i += kLanes) {
      const Ints levels = hn::NearestInt(hn::MulAdd(load(values + i), to_level, zero));
      hn::StoreU(hn::DemoteTo(bytes, levels), bytes, reinterpret_cast<uint8_t*>(words) + i);
    }
  }

  int32_t zero_word() const { return static_cast<int32_t>(std::lrint(zero_) * 0x01010101); }

  static HWY_INLINE Ints step(Ints inputs, Ints weights, Ints sums) {
    return add_byte_products(inputs, weights, sums);
  }

  struct Decoder {
    Floats scale, offset;

    HWY_INLINE Floats operator()(const int32_t* sums) const {
      return hn::MulAdd(hn::ConvertTo(kFloats, hn::Load(kInts, sums)), scale, offset);
    }
  };
  HWY_INLINE Decoder decoder(const int32_t* panel_end) const {
    const Floats scale = hn::BitCast(kFloats, hn::LoadU(kInts, panel_end));
    const Floats total = hn::BitCast(kFloats, hn::LoadU(kInts, panel_end + cpu::kPanelChannels));
    return {hn::Mul(scale, splat(step_)), hn::Mul(total, splat(-step_ * zero_))};
  }

 private:
  float step_;
  float zero_;
};

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
