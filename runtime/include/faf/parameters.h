// The tracker's online settings. docs/parameters.md explains each one.
#pragma once

#include <string_view>

namespace faf {

struct Parameters {
  // Search
  int crop_side = 224;
  float search_factor = 4.5F;
  bool hann_window = false;
  float not_found_score = 0.25F;
  float distractor_ratio = 0.8F;
  float hard_negative_ratio = 0.5F;
  float displacement_limit = 0.8F;

  // First frame
  int augmented_samples = 12;
  int fused_samples = 5;
  float fusion_beta = 1;
  int first_newton_steps = 4;
  int first_cg_steps = 6;

  // Learning
  int memory_slots = 80;
  float learning_rate = 0.02F;
  float hard_negative_rate = 0.02F;
  float first_frame_floor = 0.25F;
  int store_interval = 2;
  int train_interval = 10;
  int update_cg_steps = 3;
  float filter_regulariser = 0.1F;
  float projection_regulariser = 1e-4F;

  // Box refinement
  int proposals = 10;
  int ascent_steps = 1;
  float ascent_length = 1;
  bool voting = true;
  bool learned_gaussians = true;
  float size_rate = 0.3F;

  // These throw std::invalid_argument for an unknown name or a value out of range.
  // The presets are "tuned" (the values above), "fast", "paper" and "atom".
  static Parameters preset(std::string_view name);
  void set(std::string_view name, double value);
  void check() const;
};

}  // namespace faf
