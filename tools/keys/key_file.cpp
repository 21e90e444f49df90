#include "tools/keys/key_file.h"

#include "runtime/replace_file.h"
#include "tools/io/box_file.h"
#include "tools/io/wording.h"
#include "tools/keys/coco_keys.h"
#include "tools/track/results.h"

namespace faf::keys {
namespace {

int number_of(const io::BoxTable& table) {
  if (table.target.empty()) return 0;
  const size_t lowest = table.targets_from_one ? 1 : 0;
  const std::optional<size_t> number = io::parse_count(table.target, kMaxTargetNumber + lowest);
  if (!number || *number < lowest) {
    throw io::bad_input(
        "the target {} is not a number from {} to {}; a name goes in the column label",
        io::excerpt(table.target), lowest, kMaxTargetNumber + lowest);
  }
  return static_cast<int>(*number - lowest);
}

}  // namespace

std::map<int, io::BoxTable> parse_targets(std::span<const io::Line> lines, Images images) {
  std::optional<std::vector<io::BoxTable>> tables = parse_coco(lines, images);
  if (!tables) tables = io::parse_box_tables(lines);
  if (tables->size() > kMaxTargets) throw io::bad_input("it has over {} targets", kMaxTargets);
  std::map<int, io::BoxTable> targets;
  for (io::BoxTable& table : *tables) {
    if (table.target.empty() && tables->size() > 1)
      throw std::invalid_argument("some rows have a target, and some have none");
    if (!table.label.empty()) track::check_label(table.label);
    table.match_images(images);
    const int number = number_of(table);
    if (!targets.emplace(number, std::move(table)).second)
      throw io::bad_input("the target {} is spelt in two ways", number);
  }
  return targets;
}

Keys parse_keys(std::span<const io::Line> lines, Images images) {
  Keys keys;
  for (const auto& [number, table] : parse_targets(lines, images)) {
    if (table.numbering == io::BoxTable::Numbering::kByPlace)
      throw std::invalid_argument(
          "it has no frame numbers; keys need the columns frame,target,x,y,w,h");
    for (const io::BoxRow& row : table.rows) {
      if (!row.keyframe) continue;
      const bool seen = row.region.has_area() && row.status != Status::kLost;
      keys[number].label = table.label;
      keys[number].keys[row.frame] = seen ? std::optional(row.region.box()) : std::nullopt;
    }
  }
  return keys;
}

Keys read_keys(const std::filesystem::path& path, Images images) {
  return io::parse_file(path,
                        [&](std::span<const io::Line> lines) { return parse_keys(lines, images); });
}

std::string to_csv(const Keys& keys) {
  std::string text = "frame,target,x,y,w,h,label\n";
  for (const auto& [number, target] : keys) {
    if (!target.label.empty()) track::check_label(target.label);
    const std::string label = target.label.empty() ? "" : track::csv_field(target.label);
    for (const auto& [frame, box] : target.keys)
      text += faf::format("{},{},{},{}\n", frame, number, box ? io::to_text(*box) : ",,,", label);
  }
  return text;
}

void save_keys(const std::filesystem::path& path, const Keys& keys) {
  const std::string text = to_csv(keys);
  io::naming(path, [&] { runtime::replace_file(path, std::as_bytes(std::span(text))); });
}

}  // namespace faf::keys
