// FAF: ATOM's online algorithm with sample fusion, octave features and box voting, as two plans.
// The first-frame plan learns a target in a staging block, which is then copied to its slot, so
// that one plan serves every slot. The frame plan steps all slots at once.
#pragma once

#include <span>

#include "faf/parameters.h"
#include "runtime/trackers/faf/augmentation.h"
#include "runtime/trackers/faf/state.h"

namespace faf::runtime {

class FafTracker {
 public:
  FafTracker(const weights::ModelFile& model, Backend& backend, const Parameters& parameters,
             int slots, uint64_t seed);

  // The frame's pixels must be where the device can read them.
  void start(int slot, const ops::Frame& frame, ops::Vec2 centre, ops::Vec2 size);
  void stop(int slot);
  // May return before the device is done.
  void step(const ops::Frame& frame);
  // Waits for the step. One report for each slot, in use or not.
  std::span<const ops::Report> reports();

 private:
  // What the host draws for each new target.
  struct FirstFrameInputs {
    ops::PerTarget<ops::Window> windows;
    ops::PerTarget<ops::Vec2> blurs;
    ops::PerTarget<ops::Box> box;
  };

  FafState::Sizes state_sizes() const;
  Activation append_crop(const Builder& builder, ops::PerTarget<const ops::Window> windows) const;
  void append_first_frame_samples(const Builder& builder, ops::PerTarget<ops::Half> samples);
  void append_first_frame(const Builder& builder);
  struct Search {
    ops::PerTarget<ops::Half> sample;
    ops::PerTarget<float> scores;
    ops::PerTarget<ops::Box> proposals;
  };
  Search append_search(const Builder& builder, const Features& features) const;
  ops::PerTarget<ops::Box> append_refinement(const Builder& builder, const Features& features,
                                             const Search& search) const;
  void append_frame(const Builder& builder) const;

  Backend& backend_;
  const weights::Architecture architecture_;
  const Parameters parameters_;
  const ops::TargetRules rules_;
  const Backbone backbone_;
  const IouNet iou_net_;
  ops::Random random_;  // Past the draws that all targets share. Each target goes on from a copy.
  Augmentation augmentation_;
  const FafState staging_;
  const FafState state_;
  const float* const initial_classifier_;
  const FirstFrameInputs inputs_;
  ops::Frame host_frame_ = {};
  ops::Frame* const frame_;
  std::vector<ops::Report> host_reports_;
  const ops::PerTarget<ops::Report> reports_;
  Program first_frame_program_, frame_program_;
};

}  // namespace faf::runtime
