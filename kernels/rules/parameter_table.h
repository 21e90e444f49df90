// Every online parameter, said once. faf::Parameters, the rules' settings, the range checks and
// saved states all follow from these rows. It is also installed, as faf/parameter_table.h.
//
// ROW(tracker, type, name, value, implied, low, high, help, options...)
//   tracker  The one that reads it, or `all`.
//   value    That of a preset which does not set it.
//   implied  That of a saved state which lacks it: what the tracker did without the parameter.
//            NAN stands for the value in the tracker's first preset.
//   options  `.step`: whole values are multiples of it. `.binding`: what a target has learned takes
//            its shape or scale from it, so a state resumes only with the same value.
//
// Rows keep their order, as programs' designated initialisers must follow it.
#pragma once

// clang-format off
#define FAF_PARAMETERS(ROW) \
  /* Search */ \
  ROW(all, int, crop_side, 256, 256, 96, 384, \
      "The search crop's side in pixels", .step = 32, .binding = true) \
  ROW(all, float, search_factor, 5, 5, 2, 10, \
      "The search region's side over the root of the target's area", .binding = true) \
  ROW(all, float, context_margin, 0, 0, 0, 1, \
      "Share of width plus height added to each side, for the region's size", .binding = true) \
  ROW(faf, bool, hann_window, false, false, 0, 1, "Damp scores far from the last position") \
  ROW(all, float, not_found_score, 0.2F, 0.25F, -1, 1, "A lower peak means lost") \
  ROW(faf, float, distractor_ratio, 0.8F, 0.8F, 0, 100, \
      "A second peak above this share of the first is a distractor") \
  ROW(faf, float, hard_negative_ratio, 0.5F, 0.5F, 0, 100, \
      "A second peak above this share updates the filter at once") \
  ROW(faf, float, displacement_limit, 0.8F, 0.8F, 0, 2, \
      "Of two like peaks, one beyond this share of half the crop is the distractor") \
  ROW(all, float, motion_lead, 1, 0, 0, 1, \
      "Share of the expected movement that the crop leads by") \
  ROW(all, float, least_side, 10, 0, 0, 100, "A smaller target is tracked in a box of this side") \
  ROW(all, float, most_aspect, 7, 1e9F, 2, 1e9F, \
      "A thinner one is tracked in a box of this aspect") \
  /* First frame */ \
  ROW(faf, int, augmented_samples, 12, 22, 0, 22, \
      "Shifted, mirrored, rotated and blurred first-frame samples", .binding = true) \
  ROW(faf, int, fused_samples, 5, 0, 0, 30, \
      "First-frame samples that blend a positive and a negative crop", .binding = true) \
  ROW(faf, float, fusion_beta, 1, 1, 0.01F, 1e6F, "Blends are drawn from Beta(a, a)") \
  ROW(faf, int, first_newton_steps, 4, 6, 1, 50, "Gauss-Newton steps on the first frame") \
  ROW(faf, int, first_cg_steps, 6, 10, 1, 50, "CG steps in each of those") \
  /* Learning */ \
  ROW(faf, int, memory_slots, 80, 250, 32, 1000, "Samples remembered", .binding = true) \
  ROW(all, float, learning_rate, 0.02F, 0.01F, 1e-4F, 0.5F, \
      "A new sample's weight in the memory or the template") \
  ROW(faf, float, hard_negative_rate, 0.02F, 0.02F, 1e-4F, 0.5F, \
      "The learning rate of a hard negative") \
  ROW(faf, float, first_frame_floor, 0.25F, 0.25F, 0, 0.9F, \
      "Least total weight of the first frame's samples") \
  ROW(all, int, store_interval, 2, 1, 1, 1e6F, "Frames between stored samples") \
  ROW(faf, int, train_interval, 10, 10, 1, 1e6F, "Frames between filter updates") \
  ROW(faf, int, early_frames, 8, 0, 0, 1000, "First frames that each update the filter") \
  ROW(faf, int, update_cg_steps, 3, 5, 1, 50, "CG steps in a filter update") \
  ROW(faf, float, filter_regulariser, 0.1F, 0.1F, 1e-6F, 100, "The filter's weight decay") \
  ROW(faf, float, projection_regulariser, 1e-4F, 1e-4F, 1e-6F, 100, \
      "The projection's weight decay") \
  /* Box refinement */ \
  ROW(all, int, proposals, 10, 10, 1, 32, "Boxes refined") \
  ROW(all, int, ascent_steps, 1, 5, 0, 50, "Gradient steps up the predicted IoU") \
  ROW(all, float, ascent_length, 1, 1, 0, 10, "The length of each") \
  ROW(all, bool, voting, true, false, 0, 1, \
      "Gaussian box voting, or else the mean of the best three") \
  ROW(all, bool, learned_gaussians, true, false, 0, 1, \
      "Vote with predicted edges and variances, or else by predicted IoU") \
  ROW(all, float, size_rate, 0.3F, 1, 0, 1, "Share of a change in size that one frame takes") \
  ROW(all, float, size_caution, 1, 0, 0, 10, "How fast that share falls with the peak") \
  ROW(all, float, aspect_memory, 0.15F, 0, 0, 1, \
      "Share of the box's shape that comes from the first box") \
  ROW(all, float, size_gain, 1.02F, 1, 0.9F, 1.1F, \
      "Factor on the refined size, as too small a box loses more") \
  ROW(all, float, peak_share, 0.2F, 0, 0, 1, "Share of the box's centre that comes from the peak") \
  ROW(all, float, still_share, 0.08F, 0, 0, 1, \
      "The box stays while its picture changes by less than this share of its contrast") \
  /* Choosing among candidates, and re-detection */ \
  ROW(all, int, max_sweeps, 6, 0, 0, 64, \
      "Most extra crops searched in a frame; 0 leaves the paper's rules alone") \
  ROW(all, float, choice_bias, -1.46F, NAN, -100, 100, "The constant in a candidate's logit") \
  ROW(all, float, choice_per_peak, 3.78F, NAN, -100, 100, "Factor of its peak") \
  ROW(all, float, choice_per_relative_peak, 0, NAN, -100, 100, "Of that over the usual peak") \
  ROW(all, float, choice_per_recent_likeness, 0.78F, NAN, -100, 100, \
      "Of its likeness to recent frames") \
  ROW(all, float, choice_per_first_likeness, 1.9F, NAN, -100, 100, \
      "Of its likeness to the first frame") \
  ROW(all, float, choice_per_nearness, 1.74F, NAN, -100, 100, \
      "Of its nearness to the expected place") \
  ROW(all, float, choice_per_continuity, 2.02F, NAN, -100, 100, "Of the track's continuity") \
  ROW(all, float, choice_per_steadiness, 1.56F, NAN, -100, 100, "Of the product of those two") \
  ROW(all, float, choice_per_distractor, -0.74F, NAN, -100, 100, \
      "Of a known distractor's claim on it") \
  ROW(all, float, following_logit, -2.5F, NAN, -100, 100, \
      "A candidate under this logit is not followed") \
  ROW(all, float, confirmation_logit, 0.3F, NAN, -100, 100, \
      "The logit that confirms a target after a loss") \
  /* A result's score */ \
  ROW(all, float, score_bias, -12.04F, -13.43F, -100, 100, \
      "The constant in the logit of a result's score") \
  ROW(all, float, score_per_peak, 2.94F, 3, -100, 100, "The peak's factor in that logit") \
  ROW(all, float, score_per_overlap, 13.36F, 15.83F, -100, 100, \
      "The predicted IoU's factor in the score's logit") \
  ROW(all, float, score_per_choice, 0, 0, -100, 100, "The factor of the choice's logit") \
  ROW(all, float, score_per_first_likeness, 0, 0, -100, 100, \
      "That of likeness to the first frame") \
  ROW(all, float, score_per_unconfirmed, -0.51F, 0, -100, 100, "Added while unconfirmed") \
  ROW(all, float, lost_score_bias, -2.35F, -2.83F, -100, 100, "The whole logit while lost") \
  /* Template search */ \
  ROW(histogram, bool, scale_crops, false, false, 0, 1, \
      "Run the network at three scales, or else search sizes on one crop") \
  ROW(histogram, float, scale_step, 1.1F, 1.1F, 1, 1.5F, "Ratio between the sizes tried") \
  ROW(histogram, float, scale_penalty, 0.98F, 0.98F, 0, 1, "Factor on the outer scales' logits") \
  ROW(histogram, float, window_influence, 0.25F, 0.25F, 0, 1, "The Hann window's weight") \
  ROW(histogram, float, sharpness, 4, 4, 0.1F, 1e4F, \
      "How strongly the box favours the best of those tried") \
  ROW(histogram, float, aspect_share, 0.5F, 0.5F, 0, 1, \
      "Share of a change in shape that is taken, on one crop") \
  ROW(histogram, bool, refines_box, false, false, 0, 1, \
      "Take the box from the model's IoU predictor, as FAF does", .binding = true)
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define FAF_PARAMETER_FIELD(tracker, type, name, value, ...) type name = value;
