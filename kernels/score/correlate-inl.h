// Correlation in two stages: each cell's response to all 16 taps, which is a matrix product, then
// for each score the sum of 16 shifted responses.
#if defined(FAF_CORRELATE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FAF_CORRELATE_INL_H
#undef FAF_CORRELATE_INL_H
#else
#define FAF_CORRELATE_INL_H
#endif

#include <algorithm>

#include "kernels/cpu/gemm-inl.h"
#include "kernels/score/correlate.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

inline const float* widen(SampleShape shape, const Half* sample, cpu::Scratch& scratch) {
  auto* const floats = scratch.take<float>(shape.elements());
  convert(sample, floats, shape.elements());
  return floats;
}

inline void correlate(SampleShape shape, const float* sample, const float* filter, float* scores,
                      cpu::Scratch scratch) {
  // A border of zero responses spares the sums any test.
  const int padded_side = shape.side + kFilterSide - 1;
  const int row_floats = padded_side * kFilterTaps;
  auto* const responses = scratch.take<float>(padded_side * row_floats);
  std::fill_n(responses, padded_side * row_floats, 0);
  for (int y = 0; y < shape.side; ++y) {
    float* const row = responses + (y + kFilterReach) * row_floats + kFilterReach * kFilterTaps;
    gemm({sample + y * shape.side * shape.channels, shape.channels, 1, filter, row, shape.side,
          kFilterTaps, shape.channels});
  }
  for (int y = 0; y < shape.side; ++y) {
    for (int x = 0; x < shape.side; ++x) {
      float rows[kFilterSide];
      FAF_UNROLL
      for (int a = 0; a < kFilterSide; ++a) {
        const float* const taps =
            responses + (y + a) * row_floats + x * kFilterTaps + a * kFilterSide;
        constexpr int kNext = kFilterTaps + 1;  // The next cell's next tap.
        rows[a] = (taps[0] + taps[kNext]) + (taps[2 * kNext] + taps[3 * kNext]);
      }
      scores[y * shape.side + x] = (rows[0] + rows[1]) + (rows[2] + rows[3]);
    }
  }
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
