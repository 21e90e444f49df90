// Text files as people and programs save them. Nothing here depends on the locale.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tools/io/file.h"

namespace faf::io {

inline constexpr std::string_view kBlanks = " \t\r\n";

struct Line {
  size_t number;  // From 1, as an editor counts.
  std::string text;
  size_t indent = 0;  // The tabs before the text, which in a table end empty cells.
};

// The lines that are not blank, trimmed, of UTF-8 or of UTF-16 with its mark. Throws
// std::invalid_argument for other bytes.
std::vector<Line> split_lines(std::string bytes);
// The file may be a pipe. The errors of these two name it.
std::vector<Line> read_lines(const std::filesystem::path& path);
auto parse_file(const std::filesystem::path& path, const auto& parse_lines) {
  return naming(path, [&] { return parse_lines(read_lines(path)); });
}

// Puts the line's number before any std::invalid_argument that `take` throws.
void for_each_line(std::span<const Line> lines, const std::function<void(const Line&)>& take);

void skip(std::string_view& text, std::string_view these);
void replace_all(std::string& text, std::string_view from, std::string_view to);
std::string_view trimmed(std::string_view text);
std::string lower_case(std::string text);

}  // namespace faf::io
