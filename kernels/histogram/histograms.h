// The rest of a bag-of-features layer after its codeword convolution, for one depth or two, in one
// pass: absolute value, L1 norm, mean pooling, joining, and the root that the comparison needs.
//
// Maths:  roots = sqrt(mean over the window of |codes| / (sum over channels of |codes| + 1e-18))
// Shapes: a depth's codes [side + window - 1, side + window - 1, C]; roots [side, side, all C].
#pragma once

#include "kernels/score/correlate.h"

namespace faf::ops {

inline constexpr int kMaxCodewords = 256;  // At one depth.
inline constexpr float kHistogramEpsilon = 1e-18F;

struct Histograms {
  struct Depth {
    Map codes;
    int window = 1;
  };

  Batch batch;
  Depth depths[2];
  PerTarget<Half> roots;
  bool plain = false;  // Only pools, for the comparison with plain cross-correlation.

  FAF_HD SampleShape shape() const {
    return {depths[0].codes.width - depths[0].window + 1,
            depths[0].codes.channels + depths[1].codes.channels};
  }
  int depth_count() const { return depths[1].codes ? 2 : 1; }
};

inline void check(const Histograms& op) {
  constexpr int kMaxSide = 64;
  for (int i = 0; i < op.depth_count(); ++i) {
    const auto& [codes, window] = op.depths[i];
    const int side = op.shape().side + window - 1;
    require_multiple("histograms", "codewords", codes.channels);
    require_range("histograms", "codewords", codes.channels, 0, kMaxCodewords);
    require_shape("histograms", "a depth's codes", codes, side, side, codes.channels);
    require_range("histograms", "a depth's side", side, 0, kMaxSide);
  }
}

void run(const Histograms& op, cpu::Context& context);
void launch(const Histograms& op, cuda::Context& context);

}  // namespace faf::ops
