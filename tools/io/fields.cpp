#include "tools/io/fields.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "tools/io/wording.h"

namespace faf::io {
namespace {

// Removes it from the front of the text.
std::string take_field(std::string_view& text, std::string_view separators) {
  std::string field;
  while (text.starts_with('"')) {
    const size_t end = text.find('"', 1);
    if (end == std::string::npos) throw std::invalid_argument("a quote is not closed");
    field += text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    if (text.starts_with('"')) field += '"';
  }
  // What follows a closing quote is in the same cell.
  const std::string_view rest = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(rest.size());
  return field.append(rest.substr(0, rest.find_last_not_of(kBlanks) + 1));
}

bool has_unquoted(std::string_view line, char separator) {
  bool quoted = false;
  return std::ranges::any_of(line, [&](char c) {
    if (c == '"') quoted = !quoted;
    return c == separator && !quoted;
  });
}

// Semicolons are the mark of a locale with decimal commas. Between tabs, 1,234 could as well be
// over a thousand, and stays as it is.
void point_decimals(std::string& field, char separator) {
  const size_t comma = field.find(',');
  if (comma == std::string::npos || (separator == '\t' && comma + 4 == field.size())) return;
  std::string pointed = field;
  pointed[comma] = '.';
  if (parse_number(pointed)) field = pointed;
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

char separator_of(std::string_view line) {
  if (has_unquoted(line, ';')) return ';';
  // Tabs may also only line up numbers that commas or spaces part.
  const std::vector<std::string> cells = fields_or_none(line, '\t');
  const auto is_several = [](const std::string& cell) {
    return is_two_numbers(cell) || cell.find(',') != std::string::npos;
  };
  if (cells.size() > 3 && std::ranges::none_of(cells, is_several)) return '\t';
  return has_unquoted(line, ',') ? ',' : ' ';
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
  if (separator == ';' || separator == '\t') {
    for (std::string& field : fields) point_decimals(field, separator);
  }
  return fields;
}

std::vector<std::string> split_cells(const Line& line, char separator) {
  std::vector<std::string> cells = split_fields(line.text, separator);
  if (separator == '\t') cells.insert(cells.begin(), line.indent, "");
  return cells;
}

std::vector<std::string> fields_or_none(std::string_view line, char separator) {
  return cells_or_none({0, std::string(line)}, separator);
}

std::vector<std::string> cells_or_none(const Line& line, char separator) {
  return try_parse([&] { return split_cells(line, separator); })
      .value_or(std::vector<std::string>());
}

void check_no_thousands_points(std::span<const Line> lines) {
  std::string doubt;
  for (const Line& line : lines) {
    if (!has_unquoted(line.text, ';')) continue;
    for (std::string_view rest = line.text; !rest.empty(); skip(rest, ";\" ")) {
      const std::string_view cell = rest.substr(0, rest.find_first_of(";\" "));
      rest.remove_prefix(cell.size());
      if (cell.find('.') == std::string::npos || !parse_number(cell)) continue;
      const std::string_view digits = cell.substr(cell.starts_with('-') ? 1 : 0);
      if (digits.size() != 5 || digits[1] != '.' || digits[0] == '0') return;
      if (doubt.empty()) doubt = faf::format("line {}: '{}'", line.number, cell);
    }
  }
  if (!doubt.empty())
    throw bad_input("{} may be over a thousand; write it without a point, or with a decimal comma",
                    doubt);
}

std::string_view without_brackets(std::string_view text) {
  text = trimmed(text);
  const bool enclosed = (text.starts_with('[') && text.ends_with(']')) ||
                        (text.starts_with('(') && text.ends_with(')'));
  return enclosed ? text.substr(1, text.size() - 2) : text;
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

size_t parse_frame_number(std::string_view text) {
  if (const std::optional<size_t> number = parse_count(text)) return *number;
  throw bad_input("the frame {} is not a whole number from 0", excerpt(text));
}

std::string to_text(float value) {
  char digits[64];  // Enough for any float without an exponent.
  return {digits, std::to_chars(digits, std::end(digits), value, std::chars_format::fixed).ptr};
}

}  // namespace faf::io
