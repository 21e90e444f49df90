// Octave convolution of any number of channels, with weights that may change from call to call.
//
// Maths:  as in conv/octave_conv.h, without the shortcut.
// Shapes: maps [N, C, H, W]; weights [outputs, inputs, size, size]. What is absent has no channels.
#pragma once

#include "kernels/conv/octave_conv.h"
#include "kernels/tensor/strided.h"

namespace faf::ops {

struct OctaveLayer {
  Strided in[2];          // By Frequency.
  Strided weights[2][2];  // [from][to]
  Strided out[2];
  int stride;
  const float* bias;  // The high channels, then the low ones. May be null.
  bool relu;

  bool has_path(int from, int to) const { return in[from].channels > 0 && out[to].channels > 0; }
  int size() const { return weights[kHigh][kHigh].height; }
  const float* bias_of(Frequency to) const {
    return bias != nullptr && to == kLow ? bias + out[kHigh].channels : bias;
  }
};

// Both only count the memory that they need, if the workspace has none.
void run(const OctaveLayer& op, cpu::Context& context, Workspace& workspace);
void launch(const OctaveLayer& op, cuda::Context& context, Workspace& workspace);

}  // namespace faf::ops
