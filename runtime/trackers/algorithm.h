// What every tracker has: slots for targets, and a frame as a fixed plan over all of them. A second
// plan looks at one more tile of the frame, and runs first whenever a target's report asks for it.
// A third learns a new target in a staging block, which is then copied to its slot, so that one
// plan serves every slot.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>

#include "faf/parameters.h"
#include "runtime/nets/layers.h"

namespace faf::runtime {

// An array in a target's block, as a saved state has it.
struct LearnedArray {
  std::string name;
  weights::Tensor::Type type;
  weights::Shape row_shape;
  size_t offset;
  // With slots, it has a row for each, and only those with a weight are in use. Otherwise it has
  // one.
  int slots = 0;
  size_t weights_offset = 0;

  size_t row_bytes() const {
    return std::accumulate(row_shape.begin(), row_shape.end(), element_bytes(type),
                           std::multiplies());
  }
};

class Algorithm {
 public:
  Algorithm(const Algorithm&) = delete;
  Algorithm& operator=(const Algorithm&) = delete;
  virtual ~Algorithm() = default;

  // The target follows the images at index `video`.
  void start(int slot, int video, const Image& image, ops::Vec2 centre, ops::Vec2 size);
  // Keeps what the target has learned.
  void move(int slot, ops::Vec2 centre, ops::Vec2 size);
  void stop(int slot);
  // A target's block. Any tracker of the same model and parameters can restore it, even without
  // the unused samples at its end.
  std::vector<std::byte> save(int slot) const;
  void restore(int slot, int video, std::span<const std::byte> saved);
  // What follows the scalars in a block. Weights are listed before the arrays that they weigh.
  virtual std::vector<LearnedArray> learned_arrays() const = 0;
  const Parameters& parameters() const { return parameters_; }
  // May return before the device is done.
  void step(std::span<const Image> images);
  // Waits for the step. One report for each slot, in use or not.
  std::span<const ops::Report> reports();
  int free_slots() const {
    return static_cast<int>(std::ranges::count(videos_, std::optional<int>()));
  }
  // Of a slot in use.
  std::optional<int> video_of(int slot) const { return videos_[slot]; }

 protected:
  // No crop spans more than `widest_zoom` times its window.
  Algorithm(Backend& backend, const Parameters& parameters, const ops::TargetRules& rules,
            int slots, float widest_zoom = 1);

  // Enqueues what the first frame's plan needs, besides the target's scalars.
  virtual void prepare_first_frame(const Image& image, ops::TargetState& target) = 0;
  virtual void append_frame(const Builder& builder) const = 0;
  // Appends a search of these windows.
  virtual ops::Detections append_detections(const Builder& builder,
                                            ops::PerTarget<const ops::Window> windows) const = 0;

  // Ends the construction. Each block starts with the target's scalars, and holds no pointers.
  void compile(const Plan& first_frame, ops::PerTarget<std::byte> staging,
               ops::PerTarget<std::byte> blocks, MapPool pool);
  // Makes this part of a first frame readable as frames_[0].
  void read_first_frame(const Image& image, const ops::Region& region);
  ops::Region sampled(const ops::Affine& window, const Image& image) const;
  static ops::PerTarget<ops::TargetState> scalars_in(ops::PerTarget<std::byte> blocks) {
    return {reinterpret_cast<ops::TargetState*>(blocks.first), blocks.stride_bytes};
  }
  ops::PerTarget<ops::TargetState> scalars() const { return scalars_in(blocks_); }
  size_t offset_in_block(const void* first) const {
    return static_cast<const std::byte*>(first) - blocks_.first;
  }
  // The builder for the targets with this gate open.
  Builder when(const Builder& builder, int ops::TargetState::*gate) const {
    return builder.with({builder.batch.size, scalars().field(gate)});
  }
  // It still lacks the refined box.
  ops::Conclude conclusion(const Builder& builder, const ops::Detections& found) const {
    return {.batch = builder.batch,
            .rules = rules_,
            .state = scalars(),
            .frame = frames_,
            .refined = {},
            .report = reports_,
            .embeddings = found.embeddings};
  }

  Backend& backend_;
  const Parameters parameters_;
  const ops::TargetRules rules_;
  const ops::PerTarget<ops::Frame> frames_;
  const ops::PerTarget<ops::Report> reports_;  // The host reads them in place.

 private:
  ops::PerTarget<ops::Redetection> redetections() const {
    return scalars().field(&ops::TargetState::redetection);
  }
  void append_sweep(const Builder& builder) const;
  ops::Region next_region(int slot, const Image& image) const;

  float widest_zoom_;
  ops::PerTarget<std::byte> staging_block_, blocks_;
  std::vector<std::optional<int>> videos_;
  std::vector<SearchRegion> regions_;
  std::vector<ops::Frame> host_frames_;
  Program first_frame_program_, frame_program_, sweep_program_;
};

// With the fields that are not parameters left for the tracker to fill in.
ops::TargetRules rules_with(const Parameters& parameters);

}  // namespace faf::runtime
