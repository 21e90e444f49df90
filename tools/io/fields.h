// The fields of a line, and the numbers in them. Nothing here depends on the locale.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tools/io/text.h"

namespace faf::io {

// A spreadsheet's empty row, or Excel's "sep=".
bool holds_no_cells(std::string_view line);

// Paths and labels may hold any of these, so a table's is the first that makes sense of its header.
// A space stands for any run of blanks.
inline constexpr char kSeparators[] = {'\t', ',', ';', ' '};

// Of a line of numbers.
char separator_of(std::string_view line);

// The fields without their quotes. Two separators in a row enclose an empty field, and those at the
// end are dropped. Throws std::invalid_argument for an open quote.
std::vector<std::string> split_fields(std::string_view line, char separator);
// By the line's own separator. Throws too if that parts only some of the numbers, as the commas may
// be decimal commas.
std::vector<std::string> split_fields(std::string_view line);
// A table's row, whose first cells may be empty.
std::vector<std::string> split_cells(const Line& line, char separator);
// These two give nothing instead of throwing.
std::vector<std::string> fields_or_none(std::string_view line, char separator);
std::vector<std::string> cells_or_none(const Line& line, char separator);

// Between semicolons, 1.234 may be over a thousand. Throws std::invalid_argument for such a cell,
// unless another shows that the file has decimal points.
void check_no_thousands_points(std::span<const Line> lines);

// As Python and MATLAB print a list.
std::string_view without_brackets(std::string_view text);

// The whole text as one number, which may be NaN or infinite.
std::optional<double> parse_number(std::string_view text);

// The same, if it is whole and from 0 to `most`. A leading zero does not make it octal.
std::optional<size_t> parse_count(std::string_view text, size_t most = 1'000'000'000);

// The same. Throws std::invalid_argument.
size_t parse_frame_number(std::string_view text);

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
