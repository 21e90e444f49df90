// Correlation with vectors along the channels. Each vector of the sample is widened as it is loaded
// and serves a whole row of the filter, and a score's lanes are added only once.
#if defined(FAF_CORRELATE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FAF_CORRELATE_INL_H
#undef FAF_CORRELATE_INL_H
#else
#define FAF_CORRELATE_INL_H
#endif

#include <algorithm>

#include "kernels/cpu/simd-inl.h"
#include "kernels/score/correlate.h"

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

// Scores with a border, so that no tap needs a test. Score (y, x) lies at (y + 1, x + 1).
struct ScorePlane {
  static constexpr int kPitch = 32;
  static_assert(kMaxSampleSide + kFilterSide <= kPitch);

  float& at(int y, int x) { return values[(y + 1) * kPitch + x + 1]; }

  float values[(kMaxSampleSide + kFilterSide) * kPitch] = {};
};

// Adds what kCells columns of the sample, from x on, give to row y of the scores.
template <int kCells>
HWY_NOINLINE void add_columns(SampleShape shape, const Half* sample, const float* filter, int y,
                              int x, ScorePlane& scores) {
  constexpr int kScores = kCells + kFilterSide - 1;
  Floats sums[kScores];
  FAF_UNROLL
  for (int i = 0; i < kScores; ++i) sums[i] = splat(0);
  const std::ptrdiff_t channels = shape.channels;
  for (int a = std::max(kFilterPadding - y, 0);
       a < std::min(shape.side + kFilterPadding - y, kFilterSide); ++a) {
    const Half* const cells = sample + ((y + a - kFilterPadding) * shape.side + x) * channels;
    for (int c = 0; c < channels; c += kLanes) {
      Floats taps[kFilterSide];
      FAF_UNROLL
      for (int b = 0; b < kFilterSide; ++b)
        taps[b] = load(filter + (a * kFilterSide + b) * channels + c);
      const Half* cell = cells + c;
      FAF_UNROLL
      for (int i = 0; i < kCells; ++i, cell += channels) {
        const Floats values = load(cell);
        FAF_UNROLL
        for (int b = 0; b < kFilterSide; ++b)
          sums[i + kFilterSide - 1 - b] =
              hn::MulAdd(values, taps[b], sums[i + kFilterSide - 1 - b]);
      }
    }
  }
  FAF_UNROLL
  for (int i = 0; i < kScores; ++i) scores.at(y, x + i - 1) += sum_lanes(sums[i]);
}

// Covers the row with the widest tiles that fit in it, and in the registers.
template <int... kWidths>
void add_row(SampleShape shape, const Half* sample, const float* filter, int y,
             ScorePlane& scores) {
  int x = 0;
  const auto cover = [&]<int kCells>(std::integral_constant<int, kCells>) {
    if constexpr (kCells + 2 * kFilterSide <= kRegisters) {
      for (; x + kCells <= shape.side; x += kCells)
        add_columns<kCells>(shape, sample, filter, y, x, scores);
    }
  };
  (cover(std::integral_constant<int, kWidths>()), ...);
}

// The plane's first and last two columns get partial sums, which mean nothing.
inline ScorePlane correlate(SampleShape shape, const Half* sample, const float* filter) {
  ScorePlane scores;
  for (int y = 0; y < shape.side; ++y)
    add_row<18, 16, 14, 10, 8, 6, 2, 1>(shape, sample, filter, y, scores);
  return scores;
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
