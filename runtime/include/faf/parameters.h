// The tracker's online settings. docs/parameters.md explains each one.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace faf {

struct Parameters {
  bool for_histograms = false;  // A set is for one of the two trackers.

  // Search
  int crop_side = 256;
  float search_factor = 5;
  float context_margin = 0;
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

  // Lost and found
  int max_sweeps = 6;
  float drop_ratio = 0.55F;
  float regain_score = 0.5F;
  float vouching_overlap = 0.79F;
  float recognition_score = 0.5F;
  float lookalike_margin = 0.12F;

  // From the evidence to a result's score
  float score_bias = -13.43F;
  float score_per_peak = 3;
  float score_per_overlap = 15.83F;
  float lost_score_bias = -2.83F;

  // The histogram tracker's search
  bool scale_crops = false;
  float scale_step = 1.1F;
  float scale_penalty = 0.98F;
  float window_influence = 0.25F;
  float sharpness = 4;
  float aspect_share = 0.5F;

  // These throw std::invalid_argument for an unknown name or a value out of range.
  // The presets are "tuned" (the values above), "fast", "paper" and "atom" for FAF, and
  // "histogram" and "dcht" for the histogram tracker.
  static Parameters preset(std::string_view name);
  void set(std::string_view name, double value);
  float get(std::string_view name) const;
  void check() const;
  // Every name that set() takes, with its value.
  std::vector<std::pair<std::string_view, float>> values() const;
  // As "tuned, fast, paper or atom": those of one tracker, or of both.
  static std::string preset_names(std::optional<bool> for_histograms = {});
};

}  // namespace faf
