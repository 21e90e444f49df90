// The IoU predictor. Its reference branch runs once and leaves a target's modulation; its test
// branch scores boxes on every frame, and gives their gradients.
#pragma once

#include "runtime/nets/backbone.h"

namespace faf::runtime {

class IouNet {
 public:
  IouNet(const LayerLoader& loader, const Levels<FeatureLevel>& features);

  std::string description() const;

  // The floats of a target's modulation: one factor for each bin and channel.
  Levels<int> modulation_sizes() const {
    return {levels_[kShallow].dense.inputs, levels_[kDeep].dense.inputs};
  }

  void append_reference(const Builder& builder, const Features& features,
                        ops::PerTarget<const ops::Box> box,
                        const Levels<ops::PerTarget<float>>& modulation) const;

  Levels<Activation> append_test_maps(const Builder& builder, const Features& features,
                                      ops::PerTarget<const ops::Box> focus) const;

  // The boxes to refine, and the part of the crop that they may climb in.
  struct Candidates {
    ops::PerTarget<ops::Box> boxes;
    int count;
    ops::PerTarget<const ops::Box> focus;
  };
  struct Ascent {
    int steps;
    float length;
    bool predicts_before_last_step;
  };

  // Returns the op that it appended last, for its outputs.
  ops::RefineBoxes append_test(const Builder& builder, const Features& features,
                               const Levels<ops::PerTarget<float>>& modulation,
                               const Candidates& candidates, const Ascent& ascent) const;

 private:
  struct Level {
    int stride, bins;
    ConvLayer reference, test_a, test_b;
    ops::DenseLayer modulation, dense;
    const float* template_gains = nullptr;
  };

  Levels<ops::PerTarget<float>> append_channel_factors(const Builder& builder,
                                                       const Features& features,
                                                       ops::PerTarget<const ops::Box> box) const;

  Levels<Level> levels_ = {};
  ops::DenseLayer summary_;  // Of the shallow level's reference.
  ops::DenseLayer predictor_;
};

}  // namespace faf::runtime
