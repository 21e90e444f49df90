// A time in a video as people type it.
#pragma once

#include <algorithm>

#include "tools/io/fields.h"

namespace faf::io {

// The seconds in "2.5", "0:02.5" or "1:00:02.5". Empty for anything else.
inline std::optional<double> parse_clock_time(std::string_view text) {
  if (std::ranges::count(text, ':') > 2) return std::nullopt;
  double seconds = 0;
  for (bool first = true;; first = false) {
    const std::string_view digits = text.substr(0, text.find(':'));
    const bool last = digits.size() == text.size();
    const std::optional<double> part = parse_number(digits);
    if (!part ||
        digits.find_first_not_of(last ? "0123456789." : "0123456789") != std::string::npos ||
        (!first && *part >= 60))
      return std::nullopt;
    seconds = 60 * seconds + *part;
    if (last) return seconds;
    text.remove_prefix(digits.size() + 1);
  }
}

}  // namespace faf::io
