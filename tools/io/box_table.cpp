#include "tools/io/box_table.h"

#include <numeric>

#include "tools/io/frame_order.h"
#include "tools/io/wording.h"

namespace faf::io {
namespace {

// Far above any benchmark's longest sequence. It bounds the rows that one number can stand for.
constexpr size_t kMaxOmittedFrames = 1'000'000;

// A listing has 10.jpg before 2.jpg.
void order_by_images(BoxTable& table) {
  std::vector<std::filesystem::path> images;
  for (const BoxRow& row : table.rows) images.emplace_back(row.image);
  try {
    table.match_images(order_frames(std::move(images)));
  } catch (const FileError& error) {
    throw bad_input("it names the image {}", error.what());
  }
  table.numbering = BoxTable::Numbering::kByPlace;
}

void check_rows(const std::vector<BoxRow>& rows) {
  const auto twin = std::ranges::adjacent_find(rows, {}, &BoxRow::frame);
  if (twin != rows.end())
    throw bad_input("frame {} has several boxes; tell them apart in a column named target",
                    twin->frame);
  const auto has_area = [](const BoxRow& row) { return row.region.has_area(); };
  const auto in_pixels = [](const BoxRow& row) {
    return row.region.has_area() && !row.region.is_in_fractions();
  };
  const auto first = std::ranges::find_if(rows, has_area);
  if (first != rows.end() && std::ranges::none_of(rows, in_pixels)) first->region.require_pixels();
}

// As `--step` leaves them. Such gaps are not where the target was lost.
bool has_even_gaps(const std::vector<BoxRow>& rows) {
  size_t step = 0;
  for (const BoxRow& row : rows) step = std::gcd(step, row.frame - rows[0].frame);
  return rows.size() > 2 && step > 1;
}

}  // namespace

void BoxTableBuilder::add(BoxRow row, const std::string& target, const std::string& label) {
  const size_t place = places_.emplace(target, tables_.size()).first->second;
  if (place == tables_.size()) tables_.emplace_back().target = target;
  BoxTable& table = tables_[place];
  if (table.label.empty()) table.label = label;
  if (numbering == BoxTable::Numbering::kByPlace) row.frame = table.rows.size();
  table.rows.push_back(std::move(row));
  ++rows_;
}

std::vector<BoxTable> BoxTableBuilder::finish() {
  const bool by_place = numbering == BoxTable::Numbering::kByPlace;
  for (BoxTable& table : tables_) {
    table.numbering = numbering;
    table.targets_from_one = targets_from_one;
    if (by_place && !table.rows[0].image.empty()) {
      order_by_images(table);
    } else if (by_place && tables_.size() == 1) {
      table.empty_rows = std::move(empty_rows_);
    }
    std::ranges::stable_sort(table.rows, {}, &BoxRow::frame);
    check_rows(table.rows);
    table.omits_lost_frames = omits_lost_frames && !has_even_gaps(table.rows);
  }
  return std::move(tables_);
}

void BoxTable::match_images(std::span<const std::filesystem::path> frames) {
  if (rows.empty() || rows[0].image.empty()) return;
  std::map<std::string, size_t> places;
  for (const std::filesystem::path& frame : frames) places.emplace(frame.filename(), places.size());
  if (!std::ranges::all_of(rows, [&](const BoxRow& row) { return places.contains(row.image); }))
    return;
  for (BoxRow& row : rows) row.frame = places[row.image];
  std::ranges::sort(rows, {}, &BoxRow::frame);
  numbering = Numbering::kFromZero;
}

size_t BoxTable::origin(size_t frames) const {
  if (numbering != Numbering::kStated || rows.size() < 2) return 0;
  const size_t first = rows.front().frame;
  const bool consecutive = rows.back().frame - first + 1 == rows.size();
  return consecutive && (frames == 0 ? first == 1 : frames == rows.size()) ? first : 0;
}

std::vector<BoxRow> BoxTable::each_frame(size_t frames, size_t start) const {
  std::vector<BoxRow> all;
  const BoxRow lost = {0, kAbsent};
  const size_t first = origin(rows.size());
  for (const BoxRow& row : rows) {
    const size_t frame = row.frame - first;
    if (omits_lost_frames && !all.empty() && frame < rows.size() + kMaxOmittedFrames)
      all.resize(frame, lost);
    if (all.empty() && frame == start) all.resize(start, lost);
    if (frame != all.size()) {
      throw bad_input("it has frame {} but not frame {}, counting from 0; each frame needs a row",
                      frame, frame - 1);
    }
    all.push_back(row);
  }
  if (omits_lost_frames && all.size() < frames) all.resize(frames, lost);
  restore_empty_rows(all, empty_rows, frames, lost);
  for (size_t frame = 0; BoxRow & row : all) row.frame = frame++;
  return all;
}

std::vector<Region> regions_of(std::vector<BoxRow> rows) {
  std::vector<Region> regions;
  regions.reserve(rows.size());
  for (BoxRow& row : rows) regions.push_back(std::move(row.region));
  return regions;
}

}  // namespace faf::io
