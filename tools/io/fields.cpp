#include "tools/io/fields.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "tools/io/wording.h"

namespace faf::io {
namespace {

// Removes it from the front of the text.
std::string take_field(std::string_view& text, std::string_view separators) {
  if (!text.starts_with('"')) {
    const std::string_view field = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(field.size());
    return std::string(trimmed(field));
  }
  std::string field;
  while (text.starts_with('"')) {
    const size_t end = text.find('"', 1);
    if (end == std::string::npos) throw std::invalid_argument("a quote is not closed");
    field += text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    if (text.starts_with('"')) field += '"';
  }
  return field;
}

// The first of these outside quotes parts the whole line.
char separator_of(std::string_view line) {
  for (const char separator : {';', ','}) {
    bool quoted = false;
    for (const char c : line) {
      if (c == '"') quoted = !quoted;
      if (c == separator && !quoted) return separator;
    }
  }
  return ' ';
}

bool is_two_numbers(std::string_view field) {
  const size_t blank = field.find_first_of(kBlanks);
  if (blank == std::string::npos) return false;
  std::string_view rest = field.substr(blank);
  skip(rest, kBlanks);
  // A label such as "2 3 way" is text.
  return parse_number(field.substr(0, blank)) &&
         rest.find_first_not_of("0123456789.+-eE \t") == std::string::npos;
}

}  // namespace

bool holds_no_cells(std::string_view line) {
  return line.starts_with("sep=") || line.find_first_not_of(",;\" \t") == std::string::npos;
}

std::vector<std::string> split_fields(std::string_view line) {
  std::vector<std::string> fields = split_fields(line, separator_of(line));
  if (std::ranges::any_of(fields, is_two_numbers))
    throw bad_input("{} mixes separators; write one box, with decimal points", excerpt(line));
  return fields;
}

std::vector<std::string> split_fields(std::string_view line, char separator) {
  const std::string_view ends = separator == ' ' ? kBlanks : std::string_view(&separator, 1);
  const std::string_view blanks = separator == '\t' ? " " : kBlanks;
  std::vector<std::string> fields;
  for (skip(line, blanks); !line.empty(); skip(line, blanks)) {
    fields.push_back(take_field(line, ends));
    skip(line, blanks);
    if (line.starts_with(separator)) line.remove_prefix(1);
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  if (separator != ';') return fields;
  // Semicolons are the mark of a locale with decimal commas.
  for (std::string& field : fields) {
    std::string pointed = field;
    std::ranges::replace(pointed, ',', '.');
    if (parse_number(pointed)) field = pointed;
  }
  return fields;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

std::optional<size_t> parse_count(std::string_view text, size_t most) {
  const double number = parse_number(text).value_or(-1);
  if (!(number >= 0 && number <= static_cast<double>(most)) || number != std::floor(number))
    return std::nullopt;
  return static_cast<size_t>(number);
}

std::string to_text(float value) {
  char digits[64];  // Enough for any float without an exponent.
  return {digits, std::to_chars(digits, std::end(digits), value, std::chars_format::fixed).ptr};
}

}  // namespace faf::io
