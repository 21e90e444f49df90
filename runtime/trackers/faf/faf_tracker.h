// FAF: ATOM's online algorithm with sample fusion, octave features and box voting.
#pragma once

#include "runtime/nets/faf_net.h"
#include "runtime/trackers/algorithm.h"
#include "runtime/trackers/faf/augmentation.h"
#include "runtime/trackers/faf/state.h"

namespace faf::runtime {

class FafTracker final : public Algorithm {
 public:
  FafTracker(FafNet net, Backend& backend, const Parameters& parameters, int slots, uint64_t seed);

  std::vector<LearnedArray> learned_arrays() const override;

 private:
  // What the host draws for each new target.
  struct FirstFrameInputs {
    ops::PerTarget<ops::Window> windows;
    ops::PerTarget<ops::Vec2> blurs;
  };

  struct Search {
    FafNet::Maps maps;
    ops::PerTarget<ops::Half> sample;
    ops::PerTarget<float> cell_scores, scores;
    ops::Detections found;
  };

  void prepare_first_frame(const Image& image, ops::TargetState& target) override;
  void append_frame(const Builder& builder) const override;
  ops::Detections append_detections(const Builder& builder,
                                    ops::PerTarget<const ops::Window> windows) const override {
    return append_search(builder, windows).found;
  }

  FafState::Sizes state_sizes() const;
  void append_first_frame_samples(const Builder& builder, ops::PerTarget<ops::Half> samples);
  void append_first_frame(const Builder& builder);
  Search append_search(const Builder& builder, ops::PerTarget<const ops::Window> windows) const;
  ops::Detections append_peaks(const Builder& builder, const Search& search) const;

  const FafNet net_;
  const int feature_channels_;  // Before the projection.
  ops::Random random_;  // Past the draws that all targets share. Each target goes on from a copy.
  Augmentation augmentation_;
  const FafState staging_;
  const FafState state_;
  const float* const initial_classifier_;
  const float* const upsampling_basis_;
  const FirstFrameInputs inputs_;
};

}  // namespace faf::runtime
