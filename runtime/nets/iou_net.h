// The IoU predictor. Its reference branch runs once and leaves a target's modulation; its test
// branch scores boxes on every frame, and gives their gradients.
#pragma once

#include <array>

#include "runtime/nets/backbone.h"

namespace faf::runtime {

// Arrays of two hold the level at stride 8, then the one at stride 16.
template <class T>
using Levels = std::array<T, 2>;

// The ops that judge one set of boxes. They share their buffers, and may be appended many times.
struct BoxJudge {
  Levels<Activation> maps;
  ops::PrRoiPool pool;
  ops::Dense hidden;
  ops::Dense predict;
  ops::DenseBackward backward;
  ops::PrRoiGradient gradient;

  void append_forward(Plan& plan) const;
  void append_prediction(Plan& plan) const;
  // Follows a forward pass.
  void append_ascent(Plan& plan, float length) const;
};

class IouNet {
 public:
  IouNet(const LayerLoader& loader, const weights::Architecture& architecture, Backend& backend);

  // The floats of a target's modulation: one factor for each bin and channel.
  Levels<int> modulation_sizes() const {
    return {levels_[0].dense.inputs, levels_[1].dense.inputs};
  }

  void append_reference(const Builder& builder, const Features& features,
                        ops::PerTarget<const ops::Box> box,
                        const Levels<ops::PerTarget<float>>& modulation) const;

  // Appends the test branch's convolutions.
  BoxJudge append_test(const Builder& builder, const Features& features,
                       const Levels<ops::PerTarget<float>>& modulation,
                       ops::PerTarget<ops::Box> boxes, int box_count) const;

 private:
  struct Level {
    int stride, bins;
    ConvLayer reference, test_a, test_b;
    ops::DenseLayer modulation, dense;
    const float* template_gains = nullptr;  // As a diagonal matrix.
  };

  static Level load_level(const LayerLoader& loader, int stride, int bins);
  Levels<Activation> append_test_maps(const Builder& builder, const Features& features) const;
  Levels<ops::PerTarget<float>> append_channel_factors(const Builder& builder,
                                                       const Features& features,
                                                       ops::PerTarget<const ops::Box> box) const;

  Levels<Level> levels_;
  ops::DenseLayer summary8_;
  ops::DenseLayer predictor_;
  const float* one_;
};

}  // namespace faf::runtime
