// Results in each of the formats: txt, jsonl, csv, mot and cvat. data_set.h writes yolo and coco.
#pragma once

#include <cmath>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "faf/tracker.h"

namespace faf::track {

// One for each target, or none at all.
using Labels = std::vector<std::string>;
inline constexpr const char* kDefaultLabel = "target";

// Of a target before its first key frame, or where it is gone. Only txt has a row for it.
inline Result absent(int target) { return {target, {NAN, NAN, NAN, NAN}, 0, Status::kLost}; }
inline bool is_absent(const Result& result) { return std::isnan(result.box.x); }

// Where in the input some results are from.
struct Moment {
  size_t frame;
  std::optional<double> seconds = {};
  int width = 0, height = 0;
  std::span<const int> keyed = {};  // The targets whose result a person gave, in order.
  bool has_time_column = false;     // Set by the writer. Without seconds, the cell is empty.
};

struct Format {
  std::string_view name, extension, columns;
  // Null for those to which no frame can be appended.
  std::string (*row)(const Moment& moment, const Result& result, const std::string& label);

  bool is_data_set() const { return extension.empty(); }
  std::string header(bool timed) const;
  std::string rows(const Moment& moment, std::span<const Result> results,
                   const Labels& labels) const;
};

std::vector<std::string> format_names(bool with_data_sets = true);
// Throws std::invalid_argument.
const Format& format_named(std::string_view name);
// The chosen format's name. With none chosen, that of a .csv, .jsonl or .xml file, or else `usual`.
std::string format_for(const std::string& chosen, const std::filesystem::path& out,
                       std::string_view usual = "txt");

// Quoted, and kept from being a spreadsheet's formula.
std::string csv_field(std::string text);

// Throws std::invalid_argument unless every format can hold it.
void check_label(const std::string& label);

}  // namespace faf::track
