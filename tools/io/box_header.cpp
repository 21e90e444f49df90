#include "tools/io/box_header.h"

#include "tools/io/box_exports.h"
#include "tools/io/frame_order.h"
#include "tools/io/wording.h"

namespace faf::io {
namespace {

using Numbering = BoxTable::Numbering;

// Without the mark of a comment, and words that lead up to a list, as in "# format: [x y w h]".
Line headings_in(Line line) {
  std::string_view text = line.text;
  skip(text, "# ");
  if (const size_t colon = text.find(": "); colon < text.find_first_of(",;\t"))
    text.remove_prefix(colon + 2);
  line.text = without_brackets(text);
  return line;
}

// The path may be one of Windows.
std::string file_name(const std::string& path) { return path.substr(path.find_last_of("/\\") + 1); }

// Without the mark that keeps a spreadsheet from taking it for a formula.
std::string label_in(const std::string& cell) {
  const bool guarded = cell.starts_with('\'') &&
                       trimmed(std::string_view(cell).substr(1)).find_first_of("=+-@") == 0;
  return cell.substr(guarded ? 1 : 0);
}

bool are_x_and_y(std::string_view first, std::string_view second) {
  const auto [x, y] = std::ranges::mismatch(first, second);
  return x != first.end() && y != second.end() && *x == 'x' && *y == 'y' &&
         std::equal(x + 1, first.end(), y + 1, second.end());
}

bool name_points(std::span<const std::string> names) {
  for (size_t i = 0; i < names.size(); i += 2) {
    if (!are_x_and_y(names[i], names[i + 1])) return false;
  }
  return true;
}

}  // namespace

std::optional<BoxHeader> BoxHeader::of(const Line& line) {
  for (const char separator : kSeparators) {
    Fields headings = cells_or_none(headings_in(line), separator);
    if (const std::optional<BoxColumns> columns = BoxColumns::of(headings))
      return BoxHeader(*columns, std::move(headings), separator);
  }
  return std::nullopt;
}

// Four headings could as well stand for two corners, and eight for a box among other columns. A
// title or a comment may have as many words, but not two such as "xa" and "ya", nor "frame" first
// of eight.
bool BoxHeader::may_be_unknown(const Line& line) {
  const std::string text = headings_in(line).text;
  const char separator = separator_of(text);
  Fields names = fields_or_none(text, separator);
  if (names.size() != 4 && names.size() != 8) return false;
  std::ranges::transform(names, names.begin(), plain_name);
  if (names.size() == 8 && name_points(names)) return false;
  if (separator != ' ' && !line.text.starts_with('#')) return true;
  if (names.size() == 8 && (names_frame(names[0]) || names_time(names[0]))) return true;
  return std::ranges::any_of(names, [&](const std::string& x) {
    return (x != "x" || names.size() == 8) &&
           std::ranges::any_of(names, [&](const std::string& y) { return are_x_and_y(x, y); });
  });
}

BoxHeader::BoxHeader(const BoxColumns& columns, Fields headings, char separator)
    : columns_(columns), separator_(separator), names_(std::move(headings)), image_(names_.size()) {
  is_mot_ = std::ranges::count(names_, "bb_left") > 0;
  std::ranges::transform(names_, names_.begin(), plain_name);
  const auto column = [&](std::initializer_list<std::string_view> wanted) -> size_t {
    return std::ranges::find_first_of(names_, wanted) - names_.begin();
  };
  frame_ = std::ranges::find_if(names_, names_frame) - names_.begin();
  time_ = std::ranges::find_if(names_, names_time) - names_.begin();
  target_ = column({"target", "targetid", "track", "trackid", "objectid"});
  // Before the frame, an id may only count the rows.
  if (target_ == names_.size() && column({"id"}) > frame_) target_ = column({"id"});
  label_ = column({"label"});
  score_ = column({"score"});
  status_ = column({"status"});
}

void BoxHeader::read(const Line& line, BoxTableBuilder& tables) {
  if (rows_ == 0) settle_separator(line);
  Fields cells = split_cells(line, separator_);
  if (cells.size() == 1 && marks_absence(line)) {
    ++rows_;
    return tables.add({0, kAbsent});
  }
  if (separator_ == ' ' && cells.size() < names_.size())
    throw std::invalid_argument("it has fewer fields than the header; spaces hide an empty one");
  BoxRow row = {0, columns_.read(cells)};
  cells.resize(names_.size() + 1);  // The last stands for each column that is not there.
  if (rows_++ == 0) settle_numbering(cells, tables);
  if (tables.numbering != Numbering::kByPlace) {
    row.frame = parse_frame_number(cells[frame_]);
    if (is_mot_ && row.frame-- == 0)
      throw std::invalid_argument("its header is MOTChallenge's, whose frames count from 1");
  } else if (target_ == names_.size()) {
    check_time(cells[time_]);
  }
  row.image = file_name(cells[image_]);
  if (!cells[status_].empty()) row.status = try_parse([&] { return parse_status(cells[status_]); });
  row.score = parse_score(cells[score_]);
  tables.add(std::move(row), cells[target_], label_in(cells[label_]));
}

// A row of one word, such as NaN.
bool BoxHeader::marks_absence(const Line& row) const {
  const std::optional<Region> region = try_parse([&] { return parse_region(row.text); });
  if (region && region->has_area())
    throw bad_input("{} has another separator than the rows above it", excerpt(row.text));
  return region && frame_ == names_.size() && image_ == names_.size();
}

// With more rows, their count shows whether they start on the first frame.
void BoxHeader::finish() const {
  if (rows_ > 1 || first_moment_.find_first_of("123456789") == std::string::npos) return;
  throw bad_input("its box is at {}; give its frame's number, from 0, in a column named frame",
                  excerpt(first_moment_));
}

// A header typed by hand may be parted otherwise than the rows that a program wrote.
void BoxHeader::settle_separator(const Line& row) {
  const bool may_differ = separator_ == ' ' || row.text.find(separator_) == std::string::npos;
  const char own = separator_of(row.text);
  if (may_differ && cells_or_none(row, own).size() == names_.size()) separator_ = own;
}

void BoxHeader::settle_numbering(const Fields& cells, BoxTableBuilder& tables) {
  const auto names_image = [](const std::string& cell) { return is_frame(file_name(cell)); };
  image_ = std::find_if(cells.begin(), cells.end() - 1, names_image) - cells.begin();
  if (parse_number(cells[frame_])) {
    is_mot_ = is_mot_ && parse_number(cells[frame_]) != 0;
    const bool is_own =
        target_ < names_.size() && names_[target_] == "target" && status_ < names_.size();
    tables.omits_lost_frames = tables.targets_from_one = is_mot_;
    tables.numbering = is_own || is_mot_ ? Numbering::kFromZero : Numbering::kStated;
  } else if (image_ == names_.size()) {
    first_moment_ = cells[frame_].empty() ? cells[time_] : cells[frame_];
  }
}

// A column such as `runtime` says nothing of the order.
void BoxHeader::check_time(const std::string& cell) {
  const std::optional<double> time = parse_number(cell);
  if (time && last_time_ && *time < *last_time_ && names_[time_].starts_with("time"))
    throw bad_input("its time {} is before the last row's; each frame needs a row, in order",
                    excerpt(cell));
  last_time_ = time;
}

}  // namespace faf::io
