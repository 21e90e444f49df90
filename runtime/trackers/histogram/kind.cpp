#include "runtime/trackers/histogram/histogram_tracker.h"
#include "runtime/trackers/kinds.h"

namespace faf::runtime {
namespace {

constexpr std::string_view kName = "histogram";

constexpr Parameters kHistogram = {.tracker = kName,
                                   .crop_side = 160,
                                   .search_factor = 3.8F,
                                   .not_found_score = 0.55F,
                                   .learning_rate = 0.002F,
                                   .store_interval = 1,
                                   .size_rate = 0.2F,
                                   .drop_ratio = 0.82F,
                                   .regain_score = 0.62F,
                                   .recognition_score = 0.7F,
                                   .lookalike_margin = 0.03F,
                                   .score_bias = -17.76F,
                                   .score_per_peak = 24.63F,
                                   .lost_score_bias = -4.73F,
                                   .window_influence = 0.07F};

// The author's values. The network reads 255 of the 256 pixels, and the template 127. The
// score is close to the network's own probability.
constexpr Parameters kDcht = {.tracker = kName,
                              .crop_side = 256,
                              .search_factor = 256.0F / 127,
                              .context_margin = 0.5F,
                              .not_found_score = -1,
                              .learning_rate = 0.001F,
                              .store_interval = 1,
                              .size_rate = 0.64F,
                              .max_sweeps = 0,
                              .score_bias = -8,
                              .score_per_peak = 16,
                              .scale_crops = true,
                              .scale_step = 1.05F,
                              .window_influence = 0.25F,
                              .sharpness = 100};

constexpr Preset kPresets[] = {{"histogram", kHistogram}, {"dcht", kDcht}};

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
