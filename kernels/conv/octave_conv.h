// Octave convolution (Chen et al. 2019) with bias, shortcut and ReLU, in one pass over the output.
//
// Maths:  pool is the 2 x 2 mean, up repeats each cell 2 x 2, and every kernel pads by size / 2.
//           stride 1:  H' = Whh * H + up(Wlh * L)     L' = Wll * L + Whl * pool(H)
//           stride 2:  H' = Whh * pool(H) + Wlh * L   L' = Wll * pool(L) + Whl * pool(pool(H))
//         Without a low frequency on either side it is an ordinary strided convolution.
// Shapes: a low map has half its high map's height and width. Channels come in multiples of 16.
#pragma once

#include <array>
#include <span>

#include "kernels/conv/weights.h"
#include "kernels/core/region.h"

namespace faf::ops {

enum Frequency { kHigh, kLow };

struct Octaves {
  Map high;
  Map low = {};

  const Map& operator[](Frequency frequency) const { return frequency == kHigh ? high : low; }
};

struct OctaveKernel {
  int size = 0;
  int stride = 1;
  const void* paths[2][2] = {};  // Packed weights, [from][to]. A null path is left out.
  bool padded = true;            // Only an ordinary convolution can do without.
};

struct OctaveConv {
  Batch batch;
  Octaves in;
  OctaveKernel kernel;
  Octaves out;
  const float* bias = nullptr;  // The high channels, then the low ones.
  bool relu = true;
  // The shortcut's input, if any. It is added as it is, or through a kernel of its own.
  Octaves skip = {};
  OctaveKernel skip_kernel = {};
  // Cells outside it are left as they are. It needs an output without a low frequency.
  Focus focus = {};
};

// One path as both back ends compute it: pool, convolve, and perhaps upsample.
struct ConvTerm {
  Map in;
  const void* weights;
  int pool, size, stride;
  bool upsampled;
  int pad;
};

// One output frequency as a sum of terms. The upsampled ones come first.
struct ConvSum {
  Map out;
  Map residual;
  const float* bias;
  std::array<ConvTerm, 4> terms;
  int term_count;
};

ConvSum lower(const OctaveConv& op, Frequency to);

void check(const OctaveConv& op);
void run(const OctaveConv& op, cpu::Context& context, cpu::ConvArithmetic arithmetic);
// Layers that follow each other are launched together, so that each can pool its output for the
// next.
void launch(std::span<const OctaveConv> layers, cuda::Context& context);

}  // namespace faf::ops
