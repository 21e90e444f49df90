// The classifier's raw scores: a sample correlated with the 4 x 4 filter.
//
// Maths:  scores[i, j] = sum over c, a, b of filter[a, b, c] * sample[i + a - 2, j + b - 2, c],
//         with zeros outside the sample.
// Shapes: sample [side, side, channels], filter [4, 4, channels], scores [side, side].
#pragma once

#include "kernels/score/features.h"

namespace faf::ops {

inline constexpr int kFilterSide = 4;
inline constexpr int kFilterTaps = kFilterSide * kFilterSide;
inline constexpr int kFilterPadding = 2;  // Cells above and to the left.
// A sample's responses to every tap must fit in a block's shared memory.
inline constexpr int kMaxSampleSide = 24;

struct SampleShape {
  int side, channels;

  FAF_HD int cells() const { return side * side; }
  FAF_HD int elements() const { return cells() * channels; }
  FAF_HD int filter_elements() const { return channels * kFilterTaps; }
};

struct Correlate {
  Batch batch;
  SampleShape shape;
  PerTarget<const Half> sample;
  PerTarget<const float> filter;
  PerTarget<float> scores;
};

inline void check(const SampleShape& shape) {
  require_range("classifier", "a sample's side", shape.side, 0, kMaxSampleSide);
  require(shape.channels % kProjectedChannels == 0 && kMaxFeatureChannels % shape.channels == 0,
          "classifier", "there must be 64, 128 or 256 channels, not {}", shape.channels);
}
inline void check(const Correlate& op) { check(op.shape); }

void run(const Correlate& op, cpu::Context& context);
void launch(const Correlate& op, cuda::Context& context);

}  // namespace faf::ops
