#include "tools/io/config.h"

#include <algorithm>
#include <map>
#include <stdexcept>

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

// No name or value holds any of these marks.
std::string_view content_of(std::string_view line) {
  line = trimmed(line.substr(0, std::min(line.find_first_of("#;"), line.find("//"))));
  if (line.starts_with('{')) line.remove_prefix(1);
  if (line.ends_with('}') || line.ends_with(',')) line.remove_suffix(1);
  const bool structure = line == "---" || (line.starts_with('[') && line.ends_with(']'));
  return structure ? "" : trimmed(line);
}

}  // namespace

double Setting::number() const {
  const std::string word = lower_case(value);
  if (word == "true" || word == "yes" || word == "on") return 1;
  if (word == "false" || word == "no" || word == "off") return 0;
  if (const std::optional<double> parsed = parse_number(word)) return *parsed;
  throw std::invalid_argument(name + " is " + excerpt(value) + ", which is not a number like 0.25");
}

std::vector<Setting> parse_config(std::span<const Line> lines) {
  std::vector<Setting> settings;
  std::map<std::string, Setting> seen;
  for (const Line& line : lines) {
    const std::string place = "line " + std::to_string(line.number) + ": ";
    const std::string_view text = content_of(line.text);
    if (text.empty()) continue;
    size_t split = text.find_first_of("=:");
    if (split == std::string::npos) split = text.find_first_of(" \t");
    if (split == std::string::npos)
      throw std::invalid_argument(place + excerpt(text) + " is not name = value");
    Setting setting = {line.number, lower_case(unquoted(text.substr(0, split))),
                       unquoted(text.substr(split + 1))};
    std::ranges::replace(setting.name, '-', '_');
    const Setting& earlier = seen.emplace(setting.name, setting).first->second;
    if (earlier.value != setting.value) {
      throw std::invalid_argument(place + excerpt(setting.name) + " has another value on line " +
                                  std::to_string(earlier.line));
    }
    settings.push_back(std::move(setting));
  }
  return settings;
}

}  // namespace faf::io
