// FAF: ATOM's online algorithm with sample fusion, octave features and box voting, as two plans.
// The first-frame plan learns a target in a staging block, which is then copied to its slot, so
// that one plan serves every slot. The frame plan steps all slots at once.
#pragma once

#include <optional>
#include <span>

#include "faf/parameters.h"
#include "runtime/trackers/faf/augmentation.h"
#include "runtime/trackers/faf/state.h"

namespace faf::runtime {

class FafTracker {
 public:
  FafTracker(const weights::ModelFile& model, Backend& backend, const Parameters& parameters,
             int slots, uint64_t seed);

  // The target follows the images at index `video`.
  void start(int slot, int video, const Image& image, ops::Vec2 centre, ops::Vec2 size);
  void stop(int slot);
  // A target's whole state. Any tracker of the same model and parameters can restore it.
  std::vector<std::byte> save(int slot) const;
  void restore(int slot, int video, std::span<const std::byte> saved);
  // May return before the device is done.
  void step(std::span<const Image> images);
  // Waits for the step. One report for each slot, in use or not.
  std::span<const ops::Report> reports();
  // Of a slot in use.
  std::optional<int> video_of(int slot) const { return videos_[slot]; }

 private:
  // What the host draws for each new target.
  struct FirstFrameInputs {
    ops::PerTarget<ops::Window> windows;
    ops::PerTarget<ops::Vec2> blurs;
    ops::PerTarget<ops::Box> box;
  };

  FafState::Sizes state_sizes() const;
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
  std::vector<std::optional<int>> videos_;
  std::vector<Glance> glances_;
  std::vector<ops::Frame> host_frames_;
  const ops::PerTarget<ops::Frame> frames_;
  const ops::PerTarget<ops::Report> reports_;  // The host reads them in place.
  Program first_frame_program_, frame_program_;
};

}  // namespace faf::runtime
