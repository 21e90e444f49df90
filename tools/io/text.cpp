#include "tools/io/text.h"

#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "tools/io/file.h"

namespace faf::io {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr uintmax_t kMaxTextBytes = uintmax_t{256} << 20U;

std::string from_utf16(std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  if (unread != 0) throw std::invalid_argument("it is damaged UTF-16 text");
  text.resize(text.size() - room);
  return text;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  if (text.find(from) == std::string::npos) return;
  std::string replaced;
  size_t done = 0;
  for (size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size())
    replaced.append(text, done, at - done).append(to);
  text = replaced.append(text, done);
}

void skip(std::string_view& text, std::string_view these) {
  text.remove_prefix(std::min(text.find_first_not_of(these), text.size()));
}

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

std::vector<Line> split_lines(std::string bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    bytes = from_utf16(std::move(bytes));
  if (bytes.find('\0') != std::string::npos) throw std::invalid_argument("it is not UTF-8 text");
  replace_all(bytes, "\xef\xbb\xbf", "");
  replace_all(bytes, "\xc2\xa0", " ");  // The unbreakable space of text copied from a page.
  replace_all(bytes, "\r\n", "\n");
  std::vector<Line> lines;
  size_t number = 1;
  for (std::string_view rest = bytes; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (!trimmed(line).empty()) lines.push_back({number, std::string(trimmed(line))});
  }
  return lines;
}

std::vector<Line> read_lines(const std::filesystem::path& path) {
  return naming(path, [&] { return split_lines(read_file(path, kMaxTextBytes)); });
}

void for_each_line(std::span<const Line> lines, const std::function<void(const Line&)>& take) {
  for (const Line& line : lines) {
    try {
      take(line);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument("line " + std::to_string(line.number) + ": " + error.what());
    }
  }
}

bool holds_no_cells(std::string_view line) {
  return line.starts_with("sep=") || line.find_first_not_of(",;\" \t") == std::string::npos;
}

std::vector<std::string> split_fields(std::string_view line) {
  std::vector<std::string> fields = split_fields(line, separator_of(line));
  if (std::ranges::any_of(fields, is_two_numbers))
    throw std::invalid_argument(excerpt(line) +
                                " mixes separators; write one box, with decimal points");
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

uint32_t checksum(std::string_view text, uint32_t before) {
  if (text.empty()) return before;  // zlib takes a null pointer for a request to start anew.
  return crc32_z(before, reinterpret_cast<const Bytef*>(text.data()), text.size());
}

std::string to_text(float value) {
  char digits[64];  // Enough for any float without an exponent.
  return {digits, std::to_chars(digits, std::end(digits), value, std::chars_format::fixed).ptr};
}

std::string_view trimmed(std::string_view text) {
  skip(text, kBlanks);
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string excerpt(std::string_view text) {
  constexpr size_t kMost = 80;
  return '\'' + std::string(text.substr(0, kMost)) + (text.size() > kMost ? "...'" : "'");
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr size_t kMost = 5;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMost); ++i)
    text += (i == 0 ? "" : ", ") + names[i];
  return names.size() > kMost ? text + " and " + std::to_string(names.size() - kMost) + " more"
                              : text;
}

std::string counted(size_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

std::string one_line(std::string text) {
  std::ranges::replace(text, '\t', ' ');
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' '; }, '?');
  return text;
}

std::string markup_text(std::string text) {
  constexpr std::pair<std::string_view, std::string_view> kEntities[] = {
      {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}};
  for (const auto& [plain, entity] : kEntities) replace_all(text, plain, entity);
  return one_line(std::move(text));
}

std::string csv_field(std::string text) {
  const bool formula = trimmed(text).find_first_of("=+-@") == 0;
  replace_all(text, "\"", "\"\"");
  return (formula ? "\"'" : "\"") + text + '"';
}

}  // namespace faf::io
