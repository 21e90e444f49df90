// One target's boxes as a file lists them, and the frames that they stand for.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "tools/io/box_text.h"

namespace faf::io {

inline const Region kAbsent = {NAN, NAN, NAN, NAN};

struct BoxRow {
  size_t frame;
  Region region;
  std::optional<Status> status = {};
  std::optional<float> score = {};
  bool keyframe = true;    // False for a box that was filled in between two others.
  std::string image = {};  // The frame's file name, if the row has one.
};

struct BoxTable {
  enum class Numbering {
    kByPlace,   // The file has no frame numbers.
    kStated,    // It has, but may count from 1, or as its images' names do.
    kFromZero,  // Its format says how it counts.
  };

  // Numbers the rows by the images that they name, if those are all among these.
  void match_images(std::span<const std::filesystem::path> frames);

  // These take the input's length, or 0 if that is not known.
  // The number that the file gives to the input's first frame.
  size_t origin(size_t frames) const;
  // A row for each frame. Throws std::invalid_argument if the numbers leave one out, unless it
  // is before the frame on which the target is known to `start`.
  std::vector<BoxRow> each_frame(size_t frames = 0, size_t start = 0) const;

  std::string target, label;  // As the file spells them, or empty.
  std::vector<BoxRow> rows;   // By rising frames.
  Numbering numbering = Numbering::kByPlace;
  bool omits_lost_frames = false;
  bool targets_from_one = false;
  std::vector<size_t> empty_rows;  // For each row of empty cells, how many rows are above it.
};

// Sorts a file's rows by their targets.
class BoxTableBuilder {
 public:
  bool empty() const { return tables_.empty(); }
  // Without numbering, the row's frame is its place among its target's rows.
  void add(BoxRow row, const std::string& target = "", const std::string& label = "");
  void add_empty_row() { empty_rows_.push_back(rows_); }
  // Throws std::invalid_argument for two boxes of a target on one frame, or for fractions.
  std::vector<BoxTable> finish();

  BoxTable::Numbering numbering = BoxTable::Numbering::kByPlace;
  bool omits_lost_frames = false;
  bool targets_from_one = false;

 private:
  std::vector<BoxTable> tables_;
  std::map<std::string, size_t> places_;
  std::vector<size_t> empty_rows_;
  size_t rows_ = 0;
};

std::vector<Region> regions_of(std::vector<BoxRow> rows);

// A row of empty cells is a spacer in a spreadsheet, but an absent target to pandas. It is the
// latter if that gives a row for each frame.
template <class Row>
void restore_empty_rows(std::vector<Row>& rows, std::span<const size_t> empty_rows, size_t frames,
                        const Row& absent) {
  if (empty_rows.empty() || rows.size() + empty_rows.size() != frames) return;
  std::vector<Row> all;
  for (size_t taken = 0; all.size() < frames;) {
    const size_t restored = all.size() - taken;
    const bool empty = restored < empty_rows.size() && empty_rows[restored] == taken;
    all.push_back(empty ? absent : rows[taken++]);
  }
  rows = std::move(all);
}

}  // namespace faf::io
