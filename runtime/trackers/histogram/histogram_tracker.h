// The histogram tracker (Nousi, Tefas and Pitas 2020). A target's block is its scalars and its
// template.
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
    ops::PerTarget<ops::Half> roots;  // Of the usual crop.
  };

  void prepare_first_frame(const Image& image, ops::TargetState& target) override;
  void append_frame(const Builder& builder) const override;
  ops::Detections append_detections(const Builder& builder,
                                    ops::PerTarget<const ops::Window> windows) const override {
    return {append_search(builder, windows, 1, 0).match.peaks};
  }

  ops::PerTarget<std::byte> allocate_blocks(int count) const;
  ops::PerTarget<ops::Half> append_roots(const Builder& builder,
                                         ops::PerTarget<const ops::Window> windows,
                                         float zoom) const;
  Search append_search(const Builder& builder, ops::PerTarget<const ops::Window> windows, int crops,
                       float window_influence) const;

  const HistogramNet net_;
  const ops::TapGrid grid_;
  const ops::PerTarget<std::byte> state_;
};

}  // namespace faf::runtime
