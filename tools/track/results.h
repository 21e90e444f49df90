// Results in each of the formats: txt, jsonl, csv, mot and cvat.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "faf/tracker.h"

namespace faf::track {

// One for each target, or none at all.
using Labels = std::vector<std::string>;
inline constexpr const char* kDefaultLabel = "target";

struct Format {
  std::string_view name, extension, header;
  // Null for cvat, to which no frame can be appended.
  std::string (*row)(size_t frame, const Result& result, const std::string& label);

  std::string rows(size_t frame, std::span<const Result> results, const Labels& labels) const;
};

std::vector<std::string> format_names();
// Throws std::invalid_argument.
const Format& format_named(std::string_view name);

// Throws std::invalid_argument unless every format can hold it.
void check_label(const std::string& label);

}  // namespace faf::track
