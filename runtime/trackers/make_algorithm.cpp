#include "runtime/trackers/faf/faf_tracker.h"
#include "runtime/trackers/histogram/histogram_tracker.h"

namespace faf::runtime {

std::unique_ptr<Algorithm> make_algorithm(const weights::ModelFile& model, Backend& backend,
                                          const Parameters& parameters, int slots, uint64_t seed) {
  const bool histogram = model.architecture().histogram.has_value();
  if (histogram != parameters.for_histograms) {
    throw std::invalid_argument(std::string(histogram ? "a histogram" : "a FAF") +
                                " model needs the preset " + Parameters::preset_names(histogram));
  }
  if (histogram) return std::make_unique<HistogramTracker>(model, backend, parameters, slots);
  return std::make_unique<FafTracker>(model, backend, parameters, slots, seed);
}

}  // namespace faf::runtime
