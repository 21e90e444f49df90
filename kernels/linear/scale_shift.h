// Scales and shifts each column of a matrix. It makes a target's modulation on the first frame.
//
// Maths:  out[row, c] = in[row, c] * scales[c] + shifts[c]. Without `in`, each row is the shifts.
// Shapes: in and out [rows, columns].
#pragma once

#include "kernels/core/views.h"

namespace faf::ops {

struct ScaleShift {
  Batch batch;
  int rows, columns;
  PerTarget<const float> in = {};
  const float* scales = nullptr;
  PerTarget<const float> shifts;
  PerTarget<float> out;

  FAF_HD int elements() const { return rows * columns; }
  FAF_HD void make(int target, int element) const {
    const int column = element % columns;
    const float scaled = in ? in[target][element] * scales[column] : 0;
    out[target][element] = scaled + shifts[target][column];
  }
};

inline void check(const ScaleShift& op) {
  require(!op.in || op.scales != nullptr, "scale and shift", "the scales are missing");
}

void run(const ScaleShift& op, cpu::Context& context);
void launch(const ScaleShift& op, cuda::Context& context);

}  // namespace faf::ops
