// Text files as people and programs save them. Nothing here depends on the locale.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace faf::io {

struct Line {
  size_t number;  // From 1, as an editor counts.
  std::string text;
};

// The lines that are not blank, trimmed, of UTF-8 or of UTF-16 with its mark. Throws
// std::invalid_argument for other bytes.
std::vector<Line> split_lines(std::string bytes);
// Its errors name the file.
std::vector<Line> read_lines(const std::filesystem::path& path);

// Puts the line's number before any std::invalid_argument that `take` throws.
void for_each_line(std::span<const Line> lines, const std::function<void(const Line&)>& take);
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

// zlib's CRC-32, which may carry on from that of the text before.
uint32_t checksum(std::string_view text, uint32_t before = 0);

// The shortest text that reads back as the same value.
std::string to_text(float value);

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string text);
// In single quotes and cut short, for a message.
std::string excerpt(std::string_view text);
// "a, b, c and 7 more".
std::string some_of(const std::vector<std::string>& names);
// "1 row", "2 rows".
std::string counted(size_t count, const std::string& noun);
// Without line breaks and terminal codes, which file names may hold.
std::string one_line(std::string text);
// Escaped for the content or a quoted attribute of XML or HTML.
std::string markup_text(std::string text);
// Quoted, and kept from being a spreadsheet's formula.
std::string csv_field(std::string text);

}  // namespace faf::io
