#include "tools/io/box_file.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "tools/io/box_exports.h"
#include "tools/io/box_header.h"
#include "tools/io/wording.h"

namespace faf::io {
namespace {

using Fields = std::vector<std::string>;

// A row of data, if only a mistyped one, starts like a number or has several.
bool looks_like_data(std::string_view line) {
  const size_t first = line.find_first_not_of("\"[(+-. ");
  const auto is_number = [](const std::string& field) { return parse_number(field).has_value(); };
  return (first != std::string::npos && std::isdigit(line[first] & 0xff) != 0) ||
         std::ranges::count_if(fields_or_none(line, separator_of(line)), is_number) >= 3 ||
         try_parse([&] { return parse_region(line); });
}

// As opposed to a spreadsheet's error, such as #N/A or #DIV/0!.
bool is_comment(std::string_view line) {
  const std::string_view word = line.substr(0, line.find_first_of(",; \t"));
  return line.starts_with('#') && word != "#N/A" && !word.ends_with('!') && !word.ends_with('?');
}

// `faftrack track` puts a tab between targets.
Fields boxes_in(const Line& line) {
  const Fields parts = fields_or_none(line.text, '\t');
  const auto is_box = [](const std::string& part) { return std::ranges::count(part, ',') == 3; };
  return parts.size() > 1 && std::ranges::all_of(parts, is_box) ? parts : Fields{line.text};
}

// Reads a table's lines in order.
class TableReader {
 public:
  void take(const Line& line) {
    if (holds_no_cells(line.text)) {
      if ((header_ || !tables_.empty()) && !line.text.starts_with("sep=")) tables_.add_empty_row();
    } else if (tables_.empty() &&
               (is_comment(line.text) || (!header_ && !looks_like_data(line.text)))) {
      take_preamble(line);
    } else if (!is_comment(line.text)) {
      header_ ? header_->read(line, tables_) : take_bare_row(line);
    }
  }

  std::vector<BoxTable> finish() {
    if (tables_.empty() && !header_ && title_)
      throw bad_input("line {}: {} is not a box", title_->number, excerpt(title_->text));
    if (header_) header_->finish();
    return tables_.finish();
  }

 private:
  void take_preamble(const Line& line) {
    if (std::optional<BoxHeader> header = BoxHeader::of(line)) header_ = std::move(header);
    if (!title_ && !is_comment(line.text)) title_ = line;
    if (BoxHeader::may_be_unknown(line)) {
      unknown_header_ = line.text;
    } else if (!is_comment(line.text)) {
      unknown_header_.clear();
    }
  }

  void take_bare_row(const Line& line) {
    if (!unknown_header_.empty())
      throw bad_input("the header {} does not name the columns x, y, w and h",
                      excerpt(unknown_header_));
    const Fields boxes = boxes_in(line);
    if (tables_.empty()) side_by_side_ = boxes.size();
    if (boxes.size() != side_by_side_)
      throw bad_input("it has {}, but the first row has {}", counted(boxes.size(), "target"),
                      side_by_side_);
    for (size_t i = 0; i < boxes.size(); ++i)
      tables_.add({0, parse_region(boxes[i])}, boxes.size() > 1 ? std::to_string(i) : "");
  }

  BoxTableBuilder tables_;
  size_t side_by_side_ = 0;
  std::optional<BoxHeader> header_;
  std::optional<Line> title_;
  std::string unknown_header_;
};

}  // namespace

std::vector<BoxTable> parse_box_tables(std::span<const Line> lines) {
  check_no_thousands_points(lines);
  if (std::optional<std::vector<BoxTable>> tables = parse_export(lines)) return std::move(*tables);
  TableReader reader;
  for_each_line(lines, [&](const Line& line) { reader.take(line); });
  return reader.finish();
}

BoxTable parse_box_table(std::span<const Line> lines) {
  std::vector<BoxTable> tables = parse_box_tables(lines);
  if (tables.size() > 1) {
    throw bad_input("it has several targets ({} and {}); keep the boxes of one",
                    excerpt(tables[0].target), excerpt(tables[1].target));
  }
  return tables.empty() ? BoxTable() : std::move(tables[0]);
}

std::vector<Region> parse_regions(std::span<const Line> lines) {
  return regions_of(parse_box_table(lines).each_frame());
}

std::vector<Region> read_regions(const std::filesystem::path& path) {
  return parse_file(path, parse_regions);
}

}  // namespace faf::io
