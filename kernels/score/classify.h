// From the backbone's map to the classifier's sample and its raw scores.
//
// The CPU runs the three parts in turn. CUDA has one launch, which applies the normalising gain
// after the projection, and so does not write the normalised map.
#pragma once

#include "kernels/score/correlate.h"

namespace faf::ops {

struct Classify {
  NormaliseFeatures normalise;
  Project project;
  Correlate correlate;
};

inline void check(const Classify& op) {
  check(op.normalise);
  check(op.project);
  check(op.correlate);
  require(op.normalise.factors == nullptr, "classifier", "it scores without dropout");
  const SampleShape shape = op.correlate.shape;
  require_shape("classifier", "the map", op.normalise.in, shape.side, shape.side,
                op.project.channels);
}

inline void run(const Classify& op, cpu::Context& context) {
  run(op.normalise, context);
  run(op.project, context);
  run(op.correlate, context);
}
void launch(const Classify& op, cuda::Context& context);

}  // namespace faf::ops
