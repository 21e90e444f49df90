// All that the library knows of a kind of tracker. Each tracker's folder has one such record.
#pragma once

#include "runtime/trackers/algorithm.h"

namespace faf::runtime {

struct Preset {
  std::string_view name;
  Parameters parameters;
};

struct TrackerKind {
  // In model files, states and the rows of its parameters. It names the built-in model too.
  std::string_view name;
  std::string_view title;
  std::span<const Preset> presets;
  std::span<const std::byte> (*builtin_model)();
  // Loads the network, and says what it is in a few words.
  std::string (*describe_network)(const LayerLoader& loader);
  std::unique_ptr<Algorithm> (*make)(const weights::ModelFile& model, Backend& backend,
                                     const Parameters& parameters, int slots, uint64_t seed);

  std::optional<Parameters> preset(std::string_view wanted) const;
};

extern const TrackerKind kFafKind, kHistogramKind;
std::span<const TrackerKind* const> tracker_kinds();
// Null if there is none.
const TrackerKind* find_kind(std::string_view name);

// These four throw std::runtime_error with what is wrong with the file.
const TrackerKind& kind_in_file(const std::string& name);
// The tensors that follow from the metadata.
weights::Schema schema_of(const weights::ModelFile& model);
// The preset that the file names, with the values that it has fitted.
Parameters parameters_of(const weights::ModelFile& model);
void check_model(const weights::ModelFile& model);

// The model's own kind of tracker.
std::unique_ptr<Algorithm> make_algorithm(const weights::ModelFile& model, Backend& backend,
                                          const Parameters& parameters, int slots, uint64_t seed);

}  // namespace faf::runtime
