// Vector helpers. Highway includes this once for each instruction set, hence the toggling guard.
#if defined(FAF_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FAF_SIMD_INL_H
#undef FAF_SIMD_INL_H
#else
#define FAF_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/core/half.h"
#include "kernels/cpu/context.h"

// Tiles of vectors only stay in registers if their loops are unrolled.
#define FAF_UNROLL _Pragma("GCC unroll 24")

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, kRowMultiple>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
constexpr FloatTag kFloats;
constexpr IntTag kInts;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kFloats));

constexpr int kRegisters = HWY_ARCH_X86 && kLanes < 16 ? 16 : 32;
// Rows in a tile of two vectors' width: as many as leave registers for the operands.
constexpr int kTileRows = kRegisters == 16 ? 6 : 9;

HWY_INLINE Floats splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Floats load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE void store(Floats values, float* to) { hn::StoreU(values, kFloats, to); }
HWY_INLINE float sum_lanes(Floats values) { return hn::GetLane(hn::SumOfLanes(kFloats, values)); }
HWY_INLINE float max_lane(Floats values) { return hn::GetLane(hn::MaxOfLanes(kFloats, values)); }

using HalfTag = hn::Rebind<hwy::float16_t, FloatTag>;

HWY_INLINE Floats load(const Half* from) {
  return hn::PromoteTo(kFloats,
                       hn::LoadU(HalfTag(), reinterpret_cast<const hwy::float16_t*>(from)));
}

HWY_INLINE void store(Floats values, Half* to) {
  hn::StoreU(hn::DemoteTo(HalfTag(), values), HalfTag(), reinterpret_cast<hwy::float16_t*>(to));
}

template <class From, class To>
HWY_INLINE void convert(const From* from, To* to, int count) {
  for (int i = 0; i < count; i += kLanes) store(load(from + i), to + i);
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
