// One target of a data set. Nothing is read until it is asked for, and errors name the file.
#pragma once

#include <string>
#include <vector>

#include "tools/eval/benchmark.h"
#include "tools/eval/folders.h"
#include "tools/io/box_text.h"
#include "tools/io/image_frames.h"
#include "tools/io/video_file.h"

namespace faf::eval {

struct Sequence {
  Benchmark layout;
  std::string subset;
  std::string name;
  fs::path truth;   // A broken sequence may lack it.
  fs::path images;  // A folder, a zip or a video. Empty for a truth file on its own.
  fs::path home;    // Its own folder, if it has one.
  bool is_video = false;
  std::optional<int> target = {};  // Its number in a key file.
};

struct Truth {
  std::vector<io::Region> regions;  // A test split has only the first.
  std::vector<bool> hidden;         // For each region: the benchmark marks the target as not seen.
  std::vector<size_t> empty_rows = {};  // See io::restore_empty_rows.
  // The labelled frames, from the first with a box, unless all are. The others have empty regions.
  std::vector<size_t> keys = {};

  bool is_absent(size_t row) const { return hidden[row] || !regions[row].has_area(); }
  size_t first_frame() const { return keys.empty() ? 0 : keys.front(); }
  bool is_labelled(size_t frame) const {
    return keys.empty() || std::ranges::binary_search(keys, frame);
  }
  std::vector<size_t> labelled_frames() const;
  // The rows of these frames alone.
  Truth on(std::span<const size_t> frames) const;
  // Takes the rows that this many frames, or rows of results, are known to stand for.
  void fit(const Sequence& sequence, size_t count);
};

Truth read_truth(const Sequence& sequence);

struct Size {
  int width, height;
};
Size frame_size(const Sequence& sequence);

// OTB's own toolkit starts Tiger1 five frames late. Gives those five if `all` is its whole length.
size_t late_start(const Sequence& sequence, size_t all);

// A frame for each row of truth, or for a test split, all frames.
struct Clip {
  io::ImageFiles frames;
  Truth truth;
  std::shared_ptr<io::VideoFile> video = {};  // In place of `frames`.

  size_t length() const { return video ? video->frames() : frames.paths.size(); }
};
Clip open_clip(const Sequence& sequence, bool start_late);

}  // namespace faf::eval
