// The seam between trackers and devices. A tracker lists ops and never learns the device; a back
// end runs the list and never learns the tracker.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "kernels/conv/octave_conv.h"
#include "kernels/conv/shrink.h"
#include "kernels/conv/stem.h"
#include "kernels/histogram/histograms.h"
#include "kernels/histogram/match.h"
#include "kernels/image/blur.h"
#include "kernels/image/crop.h"
#include "kernels/iou/prroi.h"
#include "kernels/iou/refine.h"
#include "kernels/iou/vote.h"
#include "kernels/learn/conjugate_gradient.h"
#include "kernels/learn/filter_product.h"
#include "kernels/learn/sample_store.h"
#include "kernels/linear/dense.h"
#include "kernels/linear/mat_mul.h"
#include "kernels/linear/scale_shift.h"
#include "kernels/rules/target.h"
#include "kernels/score/classify.h"
#include "kernels/score/peaks.h"

namespace faf::runtime {

using Op = std::variant<ops::Crop, ops::Blur, ops::Stem, ops::OctaveConv, ops::NormaliseFeatures,
                        ops::Project, ops::Correlate, ops::Classify, ops::MatMul, ops::FindPeaks,
                        ops::Localise, ops::PrRoiPool, ops::PrRoiGradient, ops::Dense,
                        ops::DenseBackward, ops::RefineBoxes, ops::VoteBoxes, ops::Conclude,
                        ops::StoreSample, ops::FilterProduct, ops::CgStep, ops::Sweep, ops::MaxPool,
                        ops::FoldPixels, ops::Histograms, ops::Resemble, ops::MatchTemplate,
                        ops::BlendTemplate, ops::ScaleShift, ops::FindCandidates, ops::Begin>;

struct Step {
  std::string name;
  Op op;
};

class Plan {
 public:
  // Throws std::invalid_argument if the op breaks its contract.
  template <class AnOp>
  void add(std::string name, const AnOp& op) {
    check(op);
    steps_.push_back({std::move(name), op});
  }

  void add(const Step& step) { steps_.push_back(step); }

  const std::vector<Step>& steps() const { return steps_; }

 private:
  std::vector<Step> steps_;
};

}  // namespace faf::runtime
