// The tracker's online settings. docs/parameters.md explains each one.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "faf/parameter_table.h"

namespace faf {

struct Parameters {
  std::string_view tracker = "faf";  // The one that this set is for. It ignores others' fields.
  // A field for each row of the table, such as `int crop_side = 256`.
  FAF_PARAMETERS(FAF_PARAMETER_FIELD)

  // These throw std::invalid_argument for an unknown name or a value out of range.
  // The presets are "tuned" (the table's values), "fast", "paper" and "atom" for FAF, and
  // "refined", "histogram" and "dcht" for the histogram tracker.
  static Parameters preset(std::string_view name);
  void set(std::string_view name, double value);
  float get(std::string_view name) const;
  void check() const;
  // Every parameter that the tracker reads, with its value.
  std::vector<std::pair<std::string_view, float>> values() const;
  // As "tuned, fast, paper or atom": those of one tracker, or of all.
  static std::string preset_names(std::string_view of_tracker = {});
};

}  // namespace faf
