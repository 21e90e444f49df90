// The histogram tracker (Nousi, Tefas and Pitas 2020). A target's block is its scalars, its
// template and, if it refines boxes, the IoU predictor's modulation.
#pragma once

#include "runtime/nets/histogram_net.h"
#include "runtime/trackers/algorithm.h"

namespace faf::runtime {

class HistogramTracker final : public Algorithm {
 public:
  HistogramTracker(HistogramNet net, Backend& backend, const Parameters& parameters, int slots);

  std::vector<LearnedArray> learned_arrays() const override;

 private:
  struct Search {
    ops::MatchTemplate match;
    HistogramNet::Maps maps;  // Of the usual crop.
    ops::Detections found;
  };

  void prepare_first_frame(const Image& image, ops::TargetState& target) override;
  void append_frame(const Builder& builder) const override;
  ops::Detections append_detections(const Builder& builder,
                                    ops::PerTarget<const ops::Window> windows) const override {
    return append_search(builder, windows, 1, 0).found;
  }

  // Where each level's modulation starts in a block, and where the block ends.
  std::array<size_t, 3> modulation_offsets() const;
  Levels<ops::PerTarget<float>> modulation_in(ops::PerTarget<std::byte> blocks) const;
  ops::PerTarget<std::byte> allocate_blocks(int count) const;
  HistogramNet::Maps append_maps(const Builder& builder, ops::PerTarget<const ops::Window> windows,
                                 float zoom) const;
  Search append_search(const Builder& builder, ops::PerTarget<const ops::Window> windows, int crops,
                       float window_influence) const;

  const HistogramNet net_;
  const IouNet* const predictor_;  // Null unless it refines boxes.
  const ops::TapGrid grid_;
  const ops::PerTarget<std::byte> state_;
};

}  // namespace faf::runtime
