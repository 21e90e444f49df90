// Results in each of the formats: txt, jsonl, csv, mot and cvat.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tools/io/frames.h"

namespace faf::track {

class ResultFormat {
 public:
  ResultFormat() = default;
  ResultFormat(const ResultFormat&) = delete;
  ResultFormat& operator=(const ResultFormat&) = delete;
  virtual ~ResultFormat() = default;

  virtual std::string header() const { return ""; }
  virtual std::string rows(const io::Frame& frame, std::span<const Result> results) = 0;
  // What can only be written after the last frame, in pieces. `total` is the input's count of
  // frames, or 0 if that is unknown.
  virtual void end(size_t /*total*/, const std::function<void(std::string_view)>& /*write*/) {}
};

struct Format {
  std::string_view name, extension;
  bool has_rows;  // More frames may be appended to a complete file.
  // There is a label for each target, or none at all.
  std::unique_ptr<ResultFormat> (*make)(std::vector<std::string> labels);
};

std::vector<std::string> format_names();
// Throws std::invalid_argument.
const Format& format_named(std::string_view name);

// Throws std::invalid_argument unless every format can hold it.
void check_label(const std::string& label);

}  // namespace faf::track
