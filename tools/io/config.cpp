#include "tools/io/config.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <stdexcept>

#include "tools/io/fields.h"
#include "tools/io/wording.h"

namespace faf::io {
namespace {

std::string unquoted(std::string_view text) {
  text = trimmed(text);
  // Word processors curl the quotes.
  constexpr std::pair<std::string_view, std::string_view> kQuotes[] = {
      {"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};
  for (const auto& [open, close] : kQuotes) {
    if (text.size() >= 2 * open.size() && text.starts_with(open) && text.ends_with(close))
      return std::string(trimmed(text.substr(open.size(), text.size() - 2 * open.size())));
  }
  return std::string(text);
}

// Several may share a line, after a comma or a semicolon. A decimal comma parts nothing.
std::vector<std::string_view> statements_of(std::string_view line) {
  line = line.substr(0, std::min(line.find('#'), line.find("//")));
  if (line == "---" || (line.starts_with('[') && trimmed(line).ends_with(']'))) return {};
  std::vector<std::string_view> statements;
  while (!line.empty() && !line.starts_with(';')) {
    size_t end = line.find_first_of(",;{}");
    while (end < line.size() - 1 && line[end] == ',' && std::isdigit(line[end + 1] & 0xff) != 0)
      end = line.find_first_of(",;{}", end + 1);
    if (!trimmed(line.substr(0, end)).empty()) statements.push_back(trimmed(line.substr(0, end)));
    // After a space, a semicolon starts a comment.
    const bool comment = end < line.size() && line[end] == ';' && end > 0 && line[end - 1] <= ' ';
    line.remove_prefix(comment || end == std::string::npos ? line.size() : end + 1);
  }
  return statements;
}

Setting parse_setting(size_t line, std::string_view text) {
  size_t split = text.find_first_of("=:");
  if (split == std::string::npos) split = text.find_first_of(" \t");
  if (split == std::string::npos) throw bad_input("{} is not name = value", excerpt(text));
  Setting setting = {line, lower_case(unquoted(text.substr(0, split))),
                     unquoted(text.substr(split + 1))};
  std::ranges::replace(setting.name, '-', '_');
  return setting;
}

}  // namespace

double Setting::number() const {
  const std::string word = lower_case(value);
  if (word == "true" || word == "yes" || word == "on") return 1;
  if (word == "false" || word == "no" || word == "off") return 0;
  if (const std::optional<double> parsed = parse_number(word)) return *parsed;
  throw bad_input("{} is {}, which is not a number like 0.25", name, excerpt(value));
}

std::vector<Setting> parse_config(std::span<const Line> lines) {
  std::vector<Setting> settings;
  std::map<std::string, Setting> seen;
  for_each_line(lines, [&](const Line& line) {
    for (const std::string_view text : statements_of(line.text)) {
      const Setting& setting = settings.emplace_back(parse_setting(line.number, text));
      const Setting& earlier = seen.emplace(setting.name, setting).first->second;
      if (earlier.value == setting.value) continue;
      throw bad_input("{} has another value on line {}", excerpt(setting.name), earlier.line);
    }
  });
  return settings;
}

}  // namespace faf::io
