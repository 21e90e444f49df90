#include "runtime/trackers/kinds.h"

#include <algorithm>

#include "runtime/arguments.h"

namespace faf::runtime {

constexpr const TrackerKind* kKinds[] = {&kFafKind, &kHistogramKind};

std::span<const TrackerKind* const> tracker_kinds() { return kKinds; }

std::optional<Parameters> TrackerKind::preset(std::string_view wanted) const {
  const auto found = std::ranges::find(presets, wanted, &Preset::name);
  return found == presets.end() ? std::nullopt : std::optional(found->parameters);
}

const TrackerKind* find_kind(std::string_view name) {
  const auto* const found = std::ranges::find(kKinds, name, &TrackerKind::name);
  return found == std::end(kKinds) ? nullptr : *found;
}

const TrackerKind& kind_in_file(const std::string& name) {
  if (const TrackerKind* const kind = find_kind(name)) return *kind;
  weights::refuse("it is for the unknown tracker {}", weights::quoted(name));
}

weights::Schema schema_of(const weights::ModelFile& model) {
  weights::Schema schema;
  kind_in_file(model.entry("tracker")).describe_network(LayerLoader(model, schema));
  return schema;
}

Parameters parameters_of(const weights::ModelFile& model) {
  std::optional<Parameters> parameters =
      kind_in_file(model.entry("tracker")).preset(model.entry("preset"));
  if (!parameters)
    weights::refuse("it names the unknown preset {}", weights::quoted(model.entry("preset")));
  try {
    for (const auto& [name, value] : model.fitted_parameters()) parameters->set(name, value);
  } catch (const std::invalid_argument& error) {
    weights::refuse("its parameters are wrong: {}", weights::quoted(error.what()));
  }
  return *parameters;
}

void check_model(const weights::ModelFile& model) {
  model.check(schema_of(model));
  parameters_of(model);
}

std::unique_ptr<Algorithm> make_algorithm(const weights::ModelFile& model, Backend& backend,
                                          const Parameters& parameters, int slots, uint64_t seed) {
  const TrackerKind& kind = kind_in_file(model.entry("tracker"));
  if (parameters.tracker != kind.name)
    reject("a {} model needs the preset {}", kind.title, Parameters::preset_names(kind.name));
  return kind.make(model, backend, parameters, slots, seed);
}

}  // namespace faf::runtime
