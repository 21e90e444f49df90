#include "tools/io/box_file.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "tools/io/box_columns.h"
#include "tools/io/wording.h"

namespace faf::io {
namespace {

using Fields = std::vector<std::string>;

// A row of data, if only a mistyped one, starts like a number or has several.
bool looks_like_data(std::string_view line, const Fields& fields) {
  const size_t first = line.find_first_not_of("\"[(+-. ");
  const auto is_number = [](const std::string& field) { return parse_number(field).has_value(); };
  return (first != std::string::npos && std::isdigit(line[first] & 0xff) != 0) ||
         std::ranges::count_if(fields, is_number) >= 3;
}

// As opposed to a spreadsheet's error, such as #N/A or #DIV/0!.
bool is_comment(std::string_view line) {
  const std::string_view word = line.substr(0, line.find_first_of(",; \t"));
  return line.starts_with('#') && word != "#N/A" && !word.ends_with('!') && !word.ends_with('?');
}

// Reads a file's lines in order.
class Table {
 public:
  void take(std::string_view line) {
    const bool comment = is_comment(line);
    if (holds_no_cells(line)) return;
    if (comment && !regions.empty()) return;
    if (regions.empty() && take_preamble(line, comment)) return;
    if (!unknown_header_.empty())
      throw bad_input("the header {} does not name the columns x, y, w and h",
                      excerpt(unknown_header_));
    if (!header_ || line.find_first_of(",; \t") == std::string::npos)
      return regions.push_back(parse_region(line));
    const Fields fields = split_fields(line);
    regions.push_back(header_->read(fields));
    if (frame_column_ < fields.size()) check_order(fields[frame_column_]);
  }

  std::vector<Region> regions;

 private:
  bool take_preamble(std::string_view line, bool comment) {
    const Fields fields = split_fields(line.substr(comment ? 1 : 0));
    if (!comment && (header_ || looks_like_data(line, fields) ||
                     try_parse([&] { return parse_region(fields); })))
      return false;
    if (const std::optional<BoxColumns> header = BoxColumns::of(fields)) {
      header_ = header;
      frame_column_ = std::ranges::find(fields, "frame", plain_name) - fields.begin();
    }
    // Four headings could as well stand for two corners.
    const bool listed = line.find_first_of(",;\t") != std::string::npos;
    unknown_header_ = !header_ && !comment && listed && fields.size() == 4 ? line : "";
    return true;
  }

  // A row's place is its frame, so the numbers must agree with it.
  void check_order(const std::string& field) {
    const std::optional<double> frame = parse_number(field);
    if (frame && last_frame_ && *frame != *last_frame_ + 1)
      throw bad_input("frame {} is not the next; each frame needs one row, in order",
                      excerpt(field));
    last_frame_ = frame;
  }

  std::optional<BoxColumns> header_;
  size_t frame_column_ = 0;
  std::optional<double> last_frame_;
  std::string unknown_header_;
};

}  // namespace

std::vector<Region> parse_regions(std::span<const Line> lines) {
  Table table;
  for_each_line(lines, [&](const Line& line) { table.take(line.text); });
  return std::move(table.regions);
}

std::vector<Region> read_regions(const std::filesystem::path& path) {
  return parse_file(path, parse_regions);
}

}  // namespace faf::io
