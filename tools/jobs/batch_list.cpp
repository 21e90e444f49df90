#include "tools/jobs/batch_list.h"

#include <algorithm>

#include "tools/io/box_columns.h"
#include "tools/io/wording.h"

namespace faf::jobs {
namespace {

using Fields = std::vector<std::string>;

Row make_row(const std::string& video, const io::Region& region, const std::string& label) {
  if (video.empty()) throw std::invalid_argument("it names no video");
  const Box box = region.box();
  if (!io::Region{box.x, box.y, box.w, box.h}.has_area())
    throw std::invalid_argument("its start box lacks a number, or has no area");
  region.require_pixels();
  io::Region{box.x, box.y, box.w, box.h}.require_pixels();
  return {0, video, box, label};
}

// No heading does, though a video and a label may well be called "clip" and "box".
bool starts_with_number(std::string_view field) {
  return field.find_first_not_of("[(-. ") == field.find_first_of("0123456789") && !field.empty();
}

class Header {
 public:
  static std::optional<Header> of(io::Line line) {
    if (line.text.starts_with('#')) line.text.erase(0, 1);
    for (const char separator : io::kSeparators) {
      const Fields headings = io::cells_or_none(line, separator);
      if (std::ranges::any_of(headings, starts_with_number)) continue;
      Header header(headings, separator);
      if (header.video_ < headings.size() && (header.columns_ || header.box_ < headings.size()))
        return header;
    }
    return std::nullopt;
  }

  // Ignoring such a column would start its targets on the wrong frame.
  void refuse_moments() const {
    for (const std::string& name : names_) {
      if (io::names_frame(name) || io::names_time(name) || name.ends_with("frame") ||
          name == "end" || name == "stop" || name == "last") {
        throw io::bad_input(
            "a list cannot have the column {}: every box is on the first frame, which --first "
            "chooses",
            io::excerpt(name));
      }
    }
  }

  Row read(const io::Line& line) const {
    Fields fields = io::split_cells(line, separator_);
    if (fields.size() > names_.size())
      throw std::invalid_argument("it has more fields than the header");
    // Only a last label can be missing without doubt.
    if (separator_ == ' ' && fields.size() + (label_ + 1 == names_.size() ? 1 : 0) < names_.size())
      throw std::invalid_argument("it has fewer fields than the header; spaces hide an empty one");
    fields.resize(names_.size());
    return make_row(fields[video_],
                    columns_ ? columns_->read(fields) : io::parse_region(fields[box_]),
                    label_ < fields.size() ? fields[label_] : "");
  }

 private:
  Header(const Fields& headings, char separator)
      : separator_(separator), names_(headings), columns_(io::BoxColumns::of(headings)) {
    std::ranges::transform(names_, names_.begin(), io::plain_name);
    video_ = column({"video", "videopath", "videofile", "path", "filepath", "file", "filename",
                     "folder", "clip", "input", "sequence"});
    label_ = column({"label", "class"});
    // The plain name of "box" is empty, as is that of a column without a heading.
    const auto is_box = [](const std::string& heading) {
      return io::lower_case(heading) == "box" || io::lower_case(heading) == "bbox";
    };
    box_ = std::ranges::find_if(headings, is_box) - headings.begin();
  }

  // Of the first of these names that there is, or else past the last column.
  size_t column(std::initializer_list<std::string_view> wanted) const {
    const auto* const name = std::ranges::find_first_of(wanted, names_);
    return name == wanted.end() ? names_.size() : std::ranges::find(names_, *name) - names_.begin();
  }

  char separator_;
  Fields names_;
  std::optional<io::BoxColumns> columns_;
  size_t video_, label_, box_;
};

// The video, the box in one, four or eight fields, and perhaps a label. A label that is a number
// could as well be the end of the box, so it needs a header.
std::optional<Row> plain_row(Fields fields) {
  std::string label;
  if (fields.size() > 2 && !io::parse_number(fields.back())) {
    label = fields.back();
    fields.pop_back();
  }
  if (fields.size() < 2) return std::nullopt;
  const std::optional<io::Region> region = io::try_parse([&] {
    return fields.size() == 2 ? io::parse_region(fields[1])
                              : io::parse_region(std::span(fields).subspan(1));
  });
  return region ? std::optional(make_row(fields[0], *region, label)) : std::nullopt;
}

// The first row shows the separator.
class PlainRows {
 public:
  Row read(std::string_view line) {
    for (const char separator : io::kSeparators) {
      if (separator != separator_.value_or(separator)) continue;
      if (const std::optional<Row> row = plain_row(io::fields_or_none(line, separator))) {
        separator_ = separator;
        return *row;
      }
    }
    throw io::bad_input(
        "{} is not video,x,y,w,h and perhaps a label in words, {}", io::excerpt(line),
        separator_ ? "with the first row's separator" : "nor a header with those names");
  }

 private:
  std::optional<char> separator_;
};

bool holds_no_row(std::string_view line) {
  const bool comment = line == "#" || line.starts_with("# ") || line.starts_with("##");
  return comment || io::holds_no_cells(line);
}

bool is_title(const io::Line& line) {
  return !io::try_parse([&] { return PlainRows().read(line.text); }) && !Header::of(line);
}

}  // namespace

std::vector<Row> parse_batch_list(std::span<const io::Line> lines) {
  io::check_no_thousands_points(lines);
  const auto first = std::ranges::find_if_not(lines, is_title);
  if (first != lines.end() && Header::of(*first)) lines = {first, lines.end()};
  std::optional<Header> header;
  PlainRows plain_rows;
  std::vector<Row> rows;
  io::for_each_line(lines, [&](const io::Line& line) {
    if (std::optional<Header> next = Header::of(line)) {
      next->refuse_moments();
      header = std::move(next);
    } else if (!holds_no_row(line.text)) {
      rows.push_back(header ? header->read(line) : plain_rows.read(line.text));
      rows.back().line = line.number;
    }
  });
  if (rows.empty()) throw std::invalid_argument("it lists no videos");
  return rows;
}

}  // namespace faf::jobs
