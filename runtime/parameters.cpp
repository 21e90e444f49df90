#include <algorithm>
#include <cmath>

#include "runtime/arguments.h"
#include "runtime/parameter_rows.h"
#include "runtime/trackers/kinds.h"

namespace faf {
namespace {

using runtime::ParameterRow;
using runtime::reject;

#define FAF_ROW(TRACKER, TYPE, NAME, VALUE, IMPLIED, LOW, HIGH, HELP, ...) \
  {.tracker = #TRACKER,                                                    \
   .name = #NAME,                                                          \
   .member = &Parameters::NAME,                                            \
   .implied = static_cast<float>(IMPLIED),                                 \
   .low = (LOW),                                                           \
   .high = (HIGH),                                                         \
   __VA_ARGS__},
constexpr ParameterRow kRows[] = {FAF_PARAMETERS(FAF_ROW)};

const ParameterRow& row_named(std::string_view name) {
  const ParameterRow* const row = std::ranges::find(kRows, name, &ParameterRow::name);
  if (row == std::end(kRows)) reject("there is no parameter '{}'", name);
  return *row;
}

void check_value(const ParameterRow& row, double value) {
  const bool whole = !std::holds_alternative<float Parameters::*>(row.member);
  const auto rounded = static_cast<float>(value);
  if (rounded >= row.low && rounded <= row.high && (!whole || std::fmod(value, row.step) == 0))
    return;
  reject("{} is {:g}, but must be {}from {:g} to {:g}{}", row.name, value,
         whole ? "a whole number " : "", row.low, row.high,
         row.step > 1 ? faf::format(", in steps of {}", row.step) : "");
}

}  // namespace

std::vector<ParameterRow> runtime::parameters_of(std::string_view tracker) {
  std::vector<ParameterRow> rows;
  for (const ParameterRow& row : kRows) {
    if (row.tracker == tracker || row.tracker == "all") rows.push_back(row);
  }
  const TrackerKind* const kind = find_kind(tracker);
  for (ParameterRow& row : rows) {
    if (kind && std::isnan(row.implied)) row.implied = kind->presets[0].parameters.get(row.name);
  }
  return rows;
}

std::string Parameters::preset_names(std::string_view of_tracker) {
  std::string names;
  for (const runtime::TrackerKind* const kind : runtime::tracker_kinds()) {
    if (!of_tracker.empty() && kind->name != of_tracker) continue;
    for (const runtime::Preset& preset : kind->presets)
      names.append(names.empty() ? "" : ", ").append(preset.name);
  }
  const size_t last_comma = names.rfind(',');
  return last_comma == std::string::npos ? names : names.replace(last_comma, 1, " or");
}

Parameters Parameters::preset(std::string_view name) {
  for (const runtime::TrackerKind* const kind : runtime::tracker_kinds()) {
    if (const std::optional<Parameters> found = kind->preset(name)) return *found;
  }
  reject("there is no preset '{}'; use {}", name, preset_names());
}

void Parameters::set(std::string_view name, double value) {
  const ParameterRow& row = row_named(name);
  check_value(row, value);
  std::visit([&]<class T>(T Parameters::*member) { this->*member = static_cast<T>(value); },
             row.member);
}

float Parameters::get(std::string_view name) const {
  return std::visit([&](auto member) { return static_cast<float>(this->*member); },
                    row_named(name).member);
}

std::vector<std::pair<std::string_view, float>> Parameters::values() const {
  std::vector<std::pair<std::string_view, float>> values;
  for (const ParameterRow& row : runtime::parameters_of(tracker))
    values.emplace_back(row.name, get(row.name));
  return values;
}

void Parameters::check() const {
  for (const ParameterRow& row : kRows) check_value(row, get(row.name));
}

}  // namespace faf
