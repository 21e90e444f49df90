#include "kernels/cpu/widen.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/widen.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

void widen_halves(std::span<const std::byte> halves, float* floats) {
  Half aligned[kLanes];
  size_t at = 0;
  for (; at + sizeof aligned <= halves.size(); at += sizeof aligned, floats += kLanes) {
    std::memcpy(aligned, &halves[at], sizeof aligned);
    store(load(aligned), floats);
  }
  for (; at < halves.size(); at += sizeof(Half)) {
    std::memcpy(aligned, &halves[at], sizeof(Half));
    *floats++ = to_float(aligned[0]);
  }
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(widen_halves);
void cpu::widen(std::span<const std::byte> halves, float* floats) {
  HWY_DYNAMIC_DISPATCH(widen_halves)(halves, floats);
}

}  // namespace faf::ops
#endif
