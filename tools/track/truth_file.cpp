#include "tools/track/truth_file.h"

#include "tools/io/box_file.h"

namespace faf::track {

using Numbering = io::BoxTable::Numbering;

io::FileError needs_box(const std::filesystem::path& file, const std::string& cause) {
  return io::file_error(
      file, cause + "; give the start box with --box x,y,w,h, or draw it with faftrack ui");
}

TruthFile::TruthFile(std::filesystem::path path, std::span<const std::filesystem::path> images)
    : path_(std::move(path)), table_(io::parse_file(path_, io::parse_box_table)) {
  if (table_.rows.empty()) throw needs_box(path_, "it has no boxes");
  table_.match_images(images);
  const std::string& image = table_.rows[0].image;
  if (table_.numbering == Numbering::kByPlace && table_.rows.size() == 1 && !image.empty())
    throw needs_box(path_, faf::format("its box is on {}, which is not among the frames", image));
}

Box TruthFile::start_box(size_t frame, size_t frames) const {
  if (frames == 0 && frame > 0 && !table_.empty_rows.empty() && table_.empty_rows[0] <= frame)
    throw needs_box(path_, "its empty rows may or may not stand for frames");
  const bool by_place = table_.numbering == Numbering::kByPlace;
  const std::vector<io::BoxRow> rows = by_place ? table_.each_frame(frames) : table_.rows;
  const size_t number = frame + table_.origin(frames);
  const auto row = std::ranges::lower_bound(rows, number, {}, &io::BoxRow::frame);
  if (row == rows.end()) throw needs_box(path_, faf::format("it has no row for frame {}", frame));
  if (row->frame != number) {
    throw io::file_error(path_, "it has no row for frame {}; --first {} starts on its next box",
                         frame, row->frame - number + frame);
  }
  if (!row->region.has_area()) {
    throw needs_box(path_, faf::format("row {}: the target is absent ({})", row - rows.begin() + 1,
                                       io::to_text(row->region.box())));
  }
  return row->region.box();
}

bool TruthFile::has_row_for_each(size_t frames) const {
  return table_.rows.size() == frames || table_.rows.size() + table_.empty_rows.size() == frames;
}

void TruthFile::check_length(size_t frames) const {
  const size_t rows = table_.rows.size();
  // A single row is a test split's start box. Numbers from 1 are trusted only if all are there.
  const bool needs_all = table_.numbering == Numbering::kByPlace ? rows > 1 : table_.origin(0) == 1;
  if (needs_all && !has_row_for_each(frames)) {
    throw needs_box(path_, faf::format("it has {} rows for {} frames, so they may be out of step",
                                       rows, frames));
  }
  // CVAT closes a track on the frame after its last box.
  const io::BoxRow& last = table_.rows.back();
  if (last.region.has_area() && last.frame - table_.origin(frames) >= frames) {
    throw needs_box(path_, faf::format("it has a box on frame {}, but the frames are 0 to {}",
                                       last.frame, frames - 1));
  }
}

}  // namespace faf::track
