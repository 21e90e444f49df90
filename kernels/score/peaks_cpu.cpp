// Vectors find each row's maximum. Only the winning row is searched for its column.
#include "kernels/score/peaks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/score/peaks_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

namespace {

// `read(x, y)` gives the vector of scores that starts there.
template <class Read>
Peak search(int side, const Read& read) {
  Scored best = nothing_scored();
  for (int y = 0; y < side; ++y) {
    Floats largest = splat(-INFINITY);
    for (int x = 0; x < side; x += kLanes) largest = hn::Max(read(x, y), largest);
    best = better(best, {max_lane(largest), y * side});
  }
  for (int x = 0; x < side && best.index < side * side; x += kLanes) {
    const auto lane =
        hn::FindFirstTrue(kFloats, hn::Eq(read(x, best.index / side), splat(best.value)));
    if (lane >= 0) return to_peak({best.value, best.index + x + static_cast<int>(lane)}, side);
  }
  return to_peak(best, side);
}

void find_peaks(const float* scores, int side, Vec2 mask_size, Peak* peaks) {
  const Peak first =
      search(side, [&](int x, int y) HWY_ATTR { return load(scores + y * side + x); });
  const MaskedSpan columns(first.x, mask_size.x, side);
  const MaskedSpan rows(first.y, mask_size.y, side);
  const auto read_masked = [&](int x, int y) HWY_ATTR {
    const Floats values = load(scores + y * side + x);
    if (!rows.holds(y)) return values;
    const Ints at = hn::Iota(kInts, x);
    const auto masked = hn::AndNot(hn::Lt(at, hn::Set(kInts, columns.first)),
                                   hn::Lt(at, hn::Set(kInts, columns.end)));
    return hn::IfThenZeroElse(hn::RebindMask(kFloats, masked), values);
  };
  peaks[0] = first;
  peaks[1] = search(side, read_masked);
}

}  // namespace

void run_peaks(const FindPeaks& op, cpu::Context& context) {
  context.for_each(op.batch, 1, [&](int target, int, cpu::Scratch) {
    find_peaks(op.scores[target], op.side, op.mask_size(target), op.peaks[target]);
  });
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {

HWY_EXPORT(run_peaks);
void run(const FindPeaks& op, cpu::Context& context) {
  run(op.upsampling, op.batch, context);
  HWY_DYNAMIC_DISPATCH(run_peaks)(op, context);
}

}  // namespace faf::ops
#endif
