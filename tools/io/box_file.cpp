#include "tools/io/box_file.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include "tools/io/file.h"

namespace faf::io {
namespace {

using Fields = std::vector<std::string>;
using Names = std::initializer_list<std::string_view>;

// "Box X (px)" gives "x".
std::string plain_name(const std::string& heading) {
  std::string name = lower_case(heading.substr(0, heading.find_first_of("([")));
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  for (const std::string_view prefix : {"bbox", "box", "bb", "gt"}) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return name;
}

// Where a header row puts the box along one axis.
struct Axis {
  size_t first, second;
  enum class Form { kStartAndSize, kBothEnds, kCentreAndSize } form;

  static std::optional<Axis> find(const Fields& names, Names start, Names size, Names end,
                                  Names centre) {
    const auto column = [&](Names wanted) -> size_t {
      return std::ranges::find_first_of(names, wanted) - names.begin();
    };
    for (const Axis axis : {Axis{column(start), column(size), Form::kStartAndSize},
                            Axis{column(start), column(end), Form::kBothEnds},
                            Axis{column(centre), column(size), Form::kCentreAndSize}}) {
      if (std::max(axis.first, axis.second) < names.size()) return axis;
    }
    return std::nullopt;
  }

  void to_start_and_size(double& first_value, double& second_value) const {
    if (form == Form::kBothEnds) second_value -= first_value;
    if (form == Form::kCentreAndSize) first_value -= second_value / 2;
  }
};

class Header {
 public:
  // Empty unless the headings name an upright box.
  static std::optional<Header> of(Fields names) {
    std::ranges::transform(names, names.begin(), plain_name);
    const auto across =
        Axis::find(names, {"x", "left", "xmin", "x0", "x1", "xtl"}, {"w", "width"},
                   {"right", "xmax", "x2", "xbr"}, {"cx", "xc", "xcenter", "centerx", "centrex"});
    const auto down =
        Axis::find(names, {"y", "top", "ymin", "y0", "y1", "ytl"}, {"h", "height"},
                   {"bottom", "ymax", "y2", "ybr"}, {"cy", "yc", "ycenter", "centery", "centrey"});
    if (!across || !down || std::ranges::count(names, "x4") > 0) return std::nullopt;
    return Header(*across, *down, names.size());
  }

  Region read(Fields row) const {
    if (row.size() > columns_) throw std::invalid_argument("it has more fields than the header");
    row.resize(columns_);
    Fields picked = {row[across_.first], row[down_.first], row[across_.second], row[down_.second]};
    if (std::ranges::count(picked, "") == 4) picked = {"NaN"};
    Region region = parse_region(picked);
    across_.to_start_and_size(region.x, region.w);
    down_.to_start_and_size(region.y, region.h);
    return region;
  }

 private:
  Header(Axis across, Axis down, size_t columns)
      : across_(across), down_(down), columns_(columns) {}

  Axis across_, down_;
  size_t columns_;
};

// A row of data, if only a mistyped one, is mostly numbers.
bool is_prose(const Fields& fields) {
  const auto numbers = std::ranges::count_if(
      fields, [](const std::string& field) { return parse_number(field).has_value(); });
  return 2 * numbers < std::ssize(fields) && numbers < 3;
}

bool is_region(const Fields& fields) {
  try {
    parse_region(fields);
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

// Reads a file's lines in order.
class Table {
 public:
  void take(std::string_view line) {
    const bool comment = line.starts_with('#') && !line.starts_with("#N/A");
    if (line.find_first_not_of(",;\" \t") == std::string::npos) return;
    if (comment && !regions.empty()) return;
    if (regions.empty() && take_preamble(line, comment)) return;
    if (!unknown_header_.empty()) {
      throw std::invalid_argument("the header " + excerpt(unknown_header_) +
                                  " does not name the columns x, y, w and h");
    }
    regions.push_back(header_ ? header_->read(split_fields(line)) : parse_region(line));
  }

  std::vector<Region> regions;

 private:
  bool take_preamble(std::string_view line, bool comment) {
    if (line.starts_with("sep=")) return true;  // Excel's.
    const Fields fields = split_fields(line.substr(comment ? 1 : 0));
    if (!comment && (!is_prose(fields) || is_region(fields) || line.starts_with('['))) return false;
    if (const std::optional<Header> header = Header::of(fields)) header_ = header;
    // Four headings could as well stand for two corners.
    const bool listed = line.find_first_of(",;\t") != std::string::npos;
    unknown_header_ = !header_ && !comment && listed && fields.size() == 4 ? line : "";
    return true;
  }

  std::optional<Header> header_;
  std::string unknown_header_;
};

}  // namespace

std::vector<Region> parse_regions(std::span<const Line> lines) {
  Table table;
  for (const Line& line : lines) {
    try {
      table.take(line.text);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument("line " + std::to_string(line.number) + ": " + error.what());
    }
  }
  return std::move(table.regions);
}

std::vector<Region> read_regions(const std::filesystem::path& path) {
  return naming(path, [&] { return parse_regions(read_lines(path)); });
}

}  // namespace faf::io
