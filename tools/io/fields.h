// The fields of a line, and the numbers in them. Nothing here depends on the locale.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace faf::io {

// A spreadsheet's empty row, or Excel's "sep=".
bool holds_no_cells(std::string_view line);

// Split by commas, semicolons, tabs or spaces, without their quotes. Two commas in a row enclose an
// empty field, and those at the end are dropped. Throws std::invalid_argument if commas part only
// some of the numbers, as they may be decimal commas.
std::vector<std::string> split_fields(std::string_view line);
// By this separator alone, for cells that hold text. A space stands for any run of blanks.
std::vector<std::string> split_fields(std::string_view line, char separator);

// The whole text as one number, which may be NaN or infinite.
std::optional<double> parse_number(std::string_view text);

// The same, if it is whole and from 0 to `most`. A leading zero does not make it octal.
std::optional<size_t> parse_count(std::string_view text, size_t most = 1'000'000'000);

// The shortest text that reads back as the same value.
std::string to_text(float value);

// Empty if the parser throws std::invalid_argument.
auto try_parse(const auto& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

}  // namespace faf::io
