// Pieces of messages and pages.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "tools/io/text.h"

namespace faf::io {

template <class... Values>
std::invalid_argument bad_input(fmt::format_string<const Values&...> pattern,
                                const Values&... values) {
  return std::invalid_argument(faf::format(pattern, values...));
}

// In single quotes and cut short.
inline std::string excerpt(std::string_view text) {
  constexpr size_t kMost = 80;
  return faf::format("'{}{}'", text.substr(0, kMost), text.size() > kMost ? "..." : "");
}

// "a, b, c and 7 more".
std::string some_of(const auto& names) {
  constexpr size_t kMost = 5;
  std::string text;
  for (size_t count = 0; const std::string& name : names) {
    if (count == kMost) return faf::format("{} and {} more", text, names.size() - kMost);
    text += (count++ == 0 ? "" : ", ") + name;
  }
  return text;
}

// "1 row", "2 rows".
inline std::string counted(size_t count, std::string_view noun) {
  return faf::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Without line breaks and terminal codes, which file names may hold.
inline std::string one_line(std::string text) {
  std::ranges::replace(text, '\t', ' ');
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' '; }, '?');
  return text;
}

// Escaped for the content or a quoted attribute of XML or HTML.
inline std::string markup_text(std::string text) {
  constexpr std::pair<std::string_view, std::string_view> kEntities[] = {
      {"&", "&amp;"}, {"<", "&lt;"},        {">", "&gt;"},       {"\"", "&quot;"},
      {"'", "&#39;"}, {"\uFFFE", "\uFFFD"}, {"\uFFFF", "\uFFFD"}};  // XML cannot hold the last two
                                                                    // in any form.
  for (const auto& [plain, entity] : kEntities) replace_all(text, plain, entity);
  return one_line(std::move(text));
}

}  // namespace faf::io
