// The lines of the TraX protocol.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "faf/tracker.h"

namespace faf::trax {

struct Message {
  std::string name;  // In lower case.
  std::vector<std::string> arguments = {};
  std::map<std::string, std::string> properties = {};

  bool operator==(const Message&) const = default;
};

// Empty for a line that is not of the protocol. Throws std::invalid_argument for a malformed one.
std::optional<Message> parse_message(std::string_view line);
// With its line break.
std::string to_line(const Message& message);

// A rectangle, a polygon or a mask, as a box. Throws std::invalid_argument.
Box parse_region(std::string_view text);

}  // namespace faf::trax
