// Octave convolution (Chen et al. 2019) with bias, shortcut and ReLU, in one pass over the output.
//
// Maths:  pool is the 2 x 2 mean, up repeats each cell 2 x 2, and every kernel pads by size / 2.
//           stride 1:  H' = Whh * H + up(Wlh * L)     L' = Wll * L + Whl * pool(H)
//           stride 2:  H' = Whh * pool(H) + Wlh * L   L' = Wll * pool(L) + Whl * pool(pool(H))
//         Without a low frequency on either side it is an ordinary strided convolution.
// Shapes: a low map has half its high map's height and width. Channels come in multiples of 16,
//         except that the stem (7 x 7, stride 2) reads a 4-channel crop.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/half.h"
#include "kernels/core/views.h"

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
};

// One path as both back ends compute it: pool, convolve, and perhaps upsample.
struct ConvTerm {
  Map in;
  const void* weights;
  int pool, size, stride;
  bool upsampled;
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

// One path's weights on the host, as [output][y][x][input]. Each back end reorders them at load.
struct ConvWeights {
  std::span<const float> values;
  int outputs, size, inputs;
};

namespace cpu {
// kInt8 has 8-bit weights with a scale for each output channel, and quantises each band of the
// input by its own range as it is read. Maps stay float either way.
enum class ConvArithmetic { kFloat, kInt8 };

// Whether this machine's instructions make kInt8 the faster of the two.
bool int8_is_faster();
std::vector<int32_t> pack(const ConvWeights& weights, ConvArithmetic arithmetic);
}  // namespace cpu

namespace cuda {
std::vector<Half> pack(const ConvWeights& weights);
}

void check(const OctaveConv& op);
void run(const OctaveConv& op, cpu::Context& context, cpu::ConvArithmetic arithmetic);
void launch(const OctaveConv& op, const cuda::Context& context);

}  // namespace faf::ops
