// Settings as people type them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/io/text.h"

namespace faf::io {

struct Setting {
  size_t line;
  std::string name, value;

  // Also of true, false, yes, no, on and off. Throws std::invalid_argument.
  double number() const;
};

// A `name = value` or `name: value` on each line, so that flat TOML, INI, YAML and JSON all read.
// Comments and [sections] are passed over. Names are given in lower case with underscores. Throws
// std::invalid_argument with the line's number, also for a name with two values.
std::vector<Setting> parse_config(std::span<const Line> lines);

}  // namespace faf::io
