#include "tools/keys/side_file.h"

#include <algorithm>
#include <cmath>

#include "tools/io/fields.h"
#include "tools/io/key_file_name.h"
#include "tools/keys/key_file.h"

namespace faf::keys {
namespace {

namespace fs = std::filesystem;

constexpr size_t kBoxColumn = 2;
constexpr size_t kLabelColumn = 6;

bool is_saved_whole(const io::Line& row, size_t columns, const Keys& keys) {
  if (row.text.find_first_not_of(", ") == std::string::npos) return true;
  std::vector<std::string> cells = io::cells_or_none(row, ',');
  if (cells.size() > columns) return false;
  cells.resize(kLabelColumn + 1);
  const std::optional<size_t> frame = io::parse_count(cells[0]);
  const std::optional<size_t> number = io::parse_count(cells[1], kMaxTargetNumber);
  const auto target = number ? keys.find(static_cast<int>(*number)) : keys.end();
  if (!frame || target == keys.end() || !target->second.keys.contains(*frame)) return false;
  const bool has_box = target->second.keys.at(*frame).has_value();
  const auto is_kept = [&](const std::string& cell) {
    const std::optional<double> value = io::parse_number(cell);
    return cell.empty() || (value && (has_box || *value == 0 || std::isnan(*value)));
  };
  const std::string& label = cells[kLabelColumn];
  return std::all_of(&cells[kBoxColumn], &cells[kLabelColumn], is_kept) &&
         (label.empty() || label == target->second.label || label == '\'' + target->second.label);
}

}  // namespace

bool holds_only(const fs::path& file, const Keys& keys) {
  const std::vector<io::Line> lines = io::read_lines(file);
  if (lines.empty()) return true;
  std::string header = io::lower_case(lines[0].text);
  std::erase_if(header, [](char c) { return c == '"' || c == ' '; });
  const bool has_labels = header + '\n' == to_csv({});
  if (!has_labels && header != "frame,target,x,y,w,h") return false;
  return std::all_of(lines.begin() + 1, lines.end(), [&](const io::Line& row) {
    return is_saved_whole(row, kLabelColumn + (has_labels ? 1 : 0), keys);
  });
}

fs::path current_file(fs::path file) {
  // A side file that someone has added to has one of its own.
  for (std::error_code too_long; fs::exists(io::key_file_of(file), too_long);)
    file = io::key_file_of(file);
  return file;
}

fs::path newer_than_side_file(fs::path file) {
  for (const fs::path current = current_file(file); file != current; file = io::key_file_of(file)) {
    if (fs::exists(file) && fs::last_write_time(file) > fs::last_write_time(current)) return file;
  }
  return {};
}

}  // namespace faf::keys
