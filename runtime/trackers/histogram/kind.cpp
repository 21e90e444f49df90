#include "runtime/trackers/histogram/histogram_tracker.h"
#include "runtime/trackers/kinds.h"

namespace faf::runtime {
namespace {

constexpr std::string_view kName = "histogram";

// For a model without a predictor. The fitted choice swaps too readily on real footage, so
// steadiness weighs more than it found.
constexpr Parameters kHistogram = {.tracker = kName,
                                   .crop_side = 160,
                                   .search_factor = 3.8F,
                                   .not_found_score = 0.55F,
                                   .motion_lead = 0.5F,
                                   .learning_rate = 0.002F,
                                   .store_interval = 1,
                                   .size_rate = 0.2F,
                                   .size_gain = 1,
                                   .peak_share = 0,
                                   .choice_bias = -6.67F,
                                   .choice_per_peak = 7.69F,
                                   .choice_per_relative_peak = 1.78F,
                                   .choice_per_recent_likeness = 3.6F,
                                   .choice_per_first_likeness = 2.16F,
                                   .choice_per_nearness = 0,
                                   .choice_per_continuity = 0,
                                   .choice_per_steadiness = 7,
                                   .choice_per_distractor = -2.49F,
                                   .following_logit = -1,
                                   .confirmation_logit = 0.5F,
                                   .score_bias = -13.21F,
                                   .score_per_peak = 18.42F,
                                   .score_per_overlap = 0,
                                   .score_per_choice = 0.04F,
                                   .score_per_unconfirmed = -0.71F,
                                   .lost_score_bias = -2.64F,
                                   .window_influence = 0.07F};

// The built-in model's. Its weights of steadiness and of first likeness are raised likewise.
constexpr Parameters kRefined = {.tracker = kName,
                                 .crop_side = 160,
                                 .search_factor = 3.6F,
                                 .not_found_score = 0.55F,
                                 .motion_lead = 0.8F,
                                 .learning_rate = 0.002F,
                                 .store_interval = 1,
                                 .ascent_steps = 0,
                                 .size_rate = 0.25F,
                                 .size_gain = 1.01F,
                                 .peak_share = 0.4F,
                                 .choice_bias = -6.3F,
                                 .choice_per_peak = 9.59F,
                                 .choice_per_relative_peak = 1.41F,
                                 .choice_per_recent_likeness = 2.6F,
                                 .choice_per_first_likeness = 1,
                                 .choice_per_nearness = 1.08F,
                                 .choice_per_continuity = 0,
                                 .choice_per_steadiness = 4,
                                 .choice_per_distractor = -3.13F,
                                 .following_logit = 0,
                                 .confirmation_logit = 1.5F,
                                 .score_bias = -21.51F,
                                 .score_per_peak = 13.74F,
                                 .score_per_overlap = 14.63F,
                                 .score_per_unconfirmed = 0,
                                 .lost_score_bias = -1.62F,
                                 .window_influence = 0.03F,
                                 .refines_box = true};

// The author's values. The network reads 255 of the 256 pixels, and the template 127. The
// score is close to the network's own probability.
constexpr Parameters kDcht = {.tracker = kName,
                              .crop_side = 256,
                              .search_factor = 256.0F / 127,
                              .context_margin = 0.5F,
                              .not_found_score = -1,
                              .motion_lead = 0,
                              .least_side = 0,
                              .most_aspect = 1e9F,
                              .learning_rate = 0.001F,
                              .store_interval = 1,
                              .size_rate = 0.64F,
                              .size_caution = 0,
                              .aspect_memory = 0,
                              .size_gain = 1,
                              .peak_share = 0,
                              .still_share = 0,
                              .max_sweeps = 0,
                              .score_bias = -8,
                              .score_per_peak = 16,
                              .score_per_overlap = 0,
                              .lost_score_bias = -2.83F,
                              .scale_crops = true,
                              .scale_step = 1.05F,
                              .window_influence = 0.25F,
                              .sharpness = 100};

constexpr Preset kPresets[] = {{"histogram", kHistogram}, {"refined", kRefined}, {"dcht", kDcht}};

std::string describe_network(const LayerLoader& loader) {
  return HistogramNet(loader).description();
}

std::unique_ptr<Algorithm> make(const weights::ModelFile& model, Backend& backend,
                                const Parameters& parameters, int slots, uint64_t /*seed*/) {
  return std::make_unique<HistogramTracker>(HistogramNet(LayerLoader(model, backend)), backend,
                                            parameters, slots);
}

}  // namespace

const TrackerKind kHistogramKind = {.name = kName,
                                    .title = kName,
                                    .presets = kPresets,
                                    .builtin_model = weights::builtin_histogram_model,
                                    .describe_network = describe_network,
                                    .make = make};

}  // namespace faf::runtime
