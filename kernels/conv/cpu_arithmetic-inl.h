// The ways that the CPU convolution multiplies: how each stages its input, takes one step of the
// sum, and turns the sum into floats.
#if defined(FAF_CPU_ARITHMETIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FAF_CPU_ARITHMETIC_INL_H
#undef FAF_CPU_ARITHMETIC_INL_H
#else
#define FAF_CPU_ARITHMETIC_INL_H
#endif

#include <algorithm>
#include <cmath>

#include "kernels/conv/cpu_panels.h"
#include "kernels/cpu/instructions.h"
#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

// A rectangle of a map. A row's length is a multiple of kRowMultiple.
struct Rows {
  const float* first;
  int count, length, step;

  const float* operator[](int row) const { return first + row * step; }
};

class FloatArithmetic {
 public:
  static constexpr cpu::ConvArithmetic kKind = cpu::ConvArithmetic::kFloat;
  using Tag = FloatTag;

  explicit FloatArithmetic(const Rows& /*values*/) {}

  static void stage(const float* values, int count, uint8_t* staged) {
    convert(values, reinterpret_cast<float*>(staged), count);
  }
  static uint8_t zero_byte() { return 0; }

  static HWY_INLINE Floats step(Floats inputs, Floats weights, Floats sums) {
    return hn::MulAdd(inputs, weights, sums);
  }

  struct Decoder {
    HWY_INLINE Floats operator()(Floats sums) const { return sums; }
  };
  static HWY_INLINE Decoder decoder(const float* /*panel_end*/) { return {}; }
};

// Both kinds of products add to each lane the dot product of its four input bytes, from 0 to
// kLevels, with its four signed weight bytes. Highway has this only from 1.0.5 on, which Debian 12
// lacks.
struct PlainProducts {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  static constexpr int kLevels = 127;  // Any more, and the 16-bit sum of a pair could saturate.
  static HWY_INLINE Ints add(Ints inputs, Ints weights, Ints sums) {
    // One statement serves both vector widths, and needs a single spare register.
    Ints products;
    asm("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
        : "+v"(sums.raw), "=&v"(products.raw)
        : "v"(inputs.raw), "vm"(weights.raw), "vm"(hn::Set(kInts, 0x10001).raw));
    return sums;
  }
#else
  static constexpr int kLevels = 255;
  static HWY_INLINE Ints add(Ints inputs, Ints weights, Ints sums) {
    FAF_UNROLL
    for (int bits = 0; bits < 32; bits += 8) {
      const Ints input = hn::And(hn::ShiftRightSame(inputs, bits), hn::Set(kInts, 255));
      const Ints weight = hn::ShiftRight<24>(hn::ShiftLeftSame(weights, 24 - bits));
      sums = hn::Add(sums, hn::Mul(input, weight));
    }
    return sums;
  }
#endif
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
struct DotProducts {
  static constexpr int kLevels = 255;
  static bool available() {
    return HWY_TARGET == HWY_AVX2 ? cpu::dot_products().avx2 : cpu::dot_products().avx512;
  }
  static HWY_INLINE Ints add(Ints inputs, Ints weights, Ints sums) {
#if HWY_TARGET == HWY_AVX2
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums.raw) : "x"(inputs.raw), "x"(weights.raw));
#else
    asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(inputs.raw), "v"(weights.raw));
#endif
    return sums;
  }
};
#elif HWY_ARCH_ARM_A64 && HWY_TARGET == HWY_NEON
struct DotProducts {
  static constexpr int kLevels = 127;  // sdot reads both factors as signed.
  static bool available() { return cpu::dot_products().neon; }
  static HWY_INLINE Ints add(Ints inputs, Ints weights, Ints sums) {
    asm(".arch armv8.2-a+dotprod+crypto\n sdot %0.4s, %1.16b, %2.16b"
        : "+w"(sums.raw)
        : "w"(inputs.raw), "w"(weights.raw));
    return sums;
  }
};
#else
struct DotProducts : PlainProducts {
  static constexpr bool available() { return false; }
};
#endif

template <class Products>
class ByteArithmetic {
 public:
  static constexpr cpu::ConvArithmetic kKind = cpu::ConvArithmetic::kInt8;
  using Tag = IntTag;

  // Spreads the levels over the range of these values, with one level exactly at zero.
  explicit ByteArithmetic(const Rows& values) {
    // Two chains each hide the latency of a comparison.
    Floats low[2] = {splat(0), splat(0)};
    Floats high[2] = {splat(0), splat(0)};
    for (int y = 0; y < values.count; y += 2) {
      const float* const rows[2] = {values[y], values[std::min(y + 1, values.count - 1)]};
      for (int i = 0; i < values.length; i += kLanes) {
        FAF_UNROLL
        for (int r = 0; r < 2; ++r) {
          low[r] = hn::Min(low[r], load(rows[r] + i));
          high[r] = hn::Max(high[r], load(rows[r] + i));
        }
      }
    }
    const float below = max_lane(hn::Neg(hn::Min(low[0], low[1])));
    const float above = max_lane(hn::Max(high[0], high[1]));
    // One level is spare, for the rounding of the zero.
    step_ = std::max(below + above, 1e-20F) / (Products::kLevels - 1);
    zero_ = std::ceil(below / step_);
  }

  void stage(const float* values, int count, uint8_t* staged) const {
    // Floats next to 2^23 are whole numbers, so the sum rounds, and its low byte is the level.
    // Highway 1.0.3 truncates wrongly on AVX3_DL, which the build leaves out.
    const Floats zero = splat(0x1p23F + zero_);
    const Floats to_level = splat(1 / step_);
    const hn::Rebind<uint8_t, FloatTag> bytes;
    for (int i = 0; i < count; i += kLanes) {
      const auto levels = hn::BitCast(hn::RebindToUnsigned<FloatTag>(),
                                      hn::MulAdd(load(values + i), to_level, zero));
      hn::StoreU(hn::TruncateTo(bytes, levels), bytes, staged + i);
    }
  }

  uint8_t zero_byte() const { return static_cast<uint8_t>(std::lrint(zero_)); }

  static HWY_INLINE Ints step(Ints inputs, Ints weights, Ints sums) {
    return Products::add(inputs, weights, sums);
  }

  struct Decoder {
    Floats scale, offset;

    HWY_INLINE Floats operator()(Ints sums) const {
      return hn::MulAdd(hn::ConvertTo(kFloats, sums), scale, offset);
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

// Calls use(std::type_identity<Arithmetic>) with the fastest one of this kind.
template <class Use>
void with_arithmetic(cpu::ConvArithmetic kind, const Use& use) {
  if (kind == cpu::ConvArithmetic::kFloat) {
    use(std::type_identity<FloatArithmetic>());
  } else if (DotProducts::available()) {
    use(std::type_identity<ByteArithmetic<DotProducts>>());
  } else {
    use(std::type_identity<ByteArithmetic<PlainProducts>>());
  }
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
