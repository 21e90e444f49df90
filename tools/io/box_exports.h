// The formats of `faftrack track` that are not plain tables. All throw std::invalid_argument.
#pragma once

#include "tools/io/box_table.h"
#include "tools/io/text.h"

namespace faf::io {

Status parse_status(std::string_view word);

// Empty unless it is from 0 to 1.
std::optional<float> parse_score(std::string_view text);

// It needs only a frame and a box.
struct JsonRow {
  BoxRow row;
  std::string target = {}, label = {};
};
JsonRow parse_json_row(const std::string& text);

// JSON lines, CVAT or MOTChallenge, or nothing if the lines are none of them. Other tools' JSON,
// XML and labels are refused by name.
std::optional<std::vector<BoxTable>> parse_export(std::span<const Line> lines);

}  // namespace faf::io
