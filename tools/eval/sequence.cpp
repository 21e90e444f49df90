#include "tools/eval/sequence.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "tools/eval/annotations.h"
#include "tools/eval/footage.h"
#include "tools/eval/zip.h"
#include "tools/io/box_file.h"
#include "tools/io/frame_order.h"
#include "tools/io/image.h"
#include "tools/io/sequence.h"

namespace faf::eval {
namespace {

// From VOT's `sequence` or GOT-10k's meta_info.ini. Empty if it is not stated.
std::string property(const Sequence& sequence, std::string_view name) {
  for (const fs::path& path : {sequence.home / "sequence", sequence.home / "meta_info.ini"}) {
    if (sequence.home.empty() || !fs::is_regular_file(path)) continue;
    for (const io::Line& line : io::read_lines(path)) {
      const size_t mark = line.text.find_first_of("=:");
      if (mark != std::string::npos && io::trimmed(line.text.substr(0, mark)) == name)
        return std::string(io::trimmed(line.text.substr(mark + 1)));
    }
  }
  return "";
}

void hide(Truth& truth, const fs::path& path, bool by_zero = false) {
  const std::vector<double> flags = io::parse_file(path, parse_numbers);
  if (flags.size() != truth.regions.size())
    throw io::file_error(path, "it has {}, but the truth has {}", counted(flags.size(), "value"),
                         counted(truth.regions.size(), "row"));
  for (size_t i = 0; i < flags.size(); ++i) {
    if ((flags[i] == 0) == by_zero) truth.hidden[i] = true;
  }
}

std::optional<double> frame_number(const fs::path& path) {
  return io::parse_number(path.stem().string());
}

void keep_numbers(std::vector<fs::path>& frames, double first, double last) {
  std::erase_if(frames, [&](const fs::path& path) {
    const double number = frame_number(path).value_or(-1);
    return number < first || number > last;
  });
}

io::ImageFiles all_frames(const Sequence& sequence) {
  if (sequence.images.empty()) throw io::file_error(sequence.truth, "it has no frames beside it");
  if (sequence.images.extension() == ".zip" && !fs::is_directory(sequence.images))
    return zipped_frames(sequence.images);
  const fs::path pattern = property(sequence, "channels.color");
  if (pattern.empty()) return {io::open_sequence(sequence.images).frames};
  return {
      io::list_frames(sequence.home / (pattern.has_extension() ? pattern.parent_path() : pattern))};
}

// Two benchmarks cut their sequences out of longer videos.
void keep_labelled(const Sequence& sequence, size_t rows, std::vector<fs::path>& frames) {
  if (sequence.layout == Benchmark::kUav123) {
    const bool is_part = sequence.images.filename() != sequence.name;
    size_t first = is_part ? uav123_first_frame(sequence.name) : 1;
    if (sequence.subset == "UAV123_10fps") first = (first + 2) / 3;
    keep_numbers(frames, static_cast<double>(first), static_cast<double>(first + rows - 1));
  }
  if (sequence.layout == Benchmark::kTc128) {
    const std::string truth = sequence.truth;
    const fs::path path = truth.substr(0, truth.rfind('_')) + "_frames.txt";
    if (!fs::exists(path)) return;
    const std::vector<double> range = io::parse_file(path, parse_numbers);
    if (range.size() != 2) throw io::file_error(path, "it is not a first and a last frame");
    keep_numbers(frames, range[0], range[1]);
  }
}

// Without a row for each frame, only the numbers can tell that one is missing.
void check_no_gaps(const Sequence& sequence, const std::vector<fs::path>& frames) {
  double expected = sequence.layout == Benchmark::kTrackingNet ? 0 : 1;
  for (const fs::path& frame : frames) {
    if (frame_number(frame) != expected++)
      throw io::file_error(frame, "the frame before it is missing");
  }
}

void drop_front(auto& values, size_t count) {
  values.erase(values.begin(), values.begin() + static_cast<ptrdiff_t>(count));
}

}  // namespace

std::vector<size_t> Truth::labelled_frames() const {
  if (!keys.empty()) return keys;
  std::vector<size_t> all(regions.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Truth Truth::on(std::span<const size_t> frames) const {
  Truth part;
  for (const size_t frame : frames) {
    part.regions.push_back(regions[frame]);
    part.hidden.push_back(hidden[frame]);
  }
  return part;
}

void Truth::fit(const Sequence& sequence, size_t count) {
  io::restore_empty_rows(regions, std::exchange(empty_rows, {}), count, io::kAbsent);
  if (sequence.layout == Benchmark::kNfs) {
    const size_t eighth = (regions.size() + 7) / 8;
    if (sequence.subset == "30" && regions.size() > count + 1 && eighth <= count + 1 &&
        count <= eighth + 1) {
      for (size_t i = 1; i < eighth; ++i) regions[i] = regions[8 * i];
      regions.resize(eighth);
    }
    if (regions.size() == count + 1) regions.pop_back();
  }
  if (regions.size() == count + late_start(sequence, regions.size()))
    drop_front(regions, regions.size() - count);
  hidden.resize(regions.size());
}

Truth read_truth(const Sequence& sequence) {
  if (sequence.target) return read_keyed_truth(sequence);
  const fs::path& path = sequence.truth;
  const bool corners = sequence.layout == Benchmark::kNfs && !sequence.home.empty();
  Truth truth;
  io::parse_file(path, [&](std::span<const io::Line> lines) {
    const io::BoxTable table = corners ? io::BoxTable() : io::parse_box_table(lines);
    truth.regions = corners ? parse_nfs_truth(lines) : io::regions_of(table.each_frame());
    truth.empty_rows = table.empty_rows;
  });
  if (truth.regions.empty()) throw io::file_error(path, "it has no boxes");
  truth.hidden.resize(truth.regions.size());
  if (sequence.layout == Benchmark::kGot10k && truth.regions.size() > 1)
    hide(truth, sequence.home / "cover.label", true);
  if (sequence.layout == Benchmark::kLasot && sequence.home.empty())
    hide(truth, path.parent_path() / "absent" / path.filename());
  if (sequence.layout == Benchmark::kLasot && !sequence.home.empty()) {
    hide(truth, sequence.home / "full_occlusion.txt");
    hide(truth, sequence.home / "out_of_view.txt");
  }
  return truth;
}

Size frame_size(const Sequence& sequence) {
  std::string stated;
  for (const char* name : {"resolution", "width", "height"})
    stated += property(sequence, name) + ' ';
  std::ranges::replace_if(
      stated, [](char c) { return c == '(' || c == ')' || c == ','; }, ' ');
  const std::vector<double> sides =
      io::naming(sequence.home, [&] { return parse_numbers(io::split_lines(stated)); });
  if (sides.size() == 2 && std::ranges::max(sides) <= kMaxImageSide)
    return {static_cast<int>(sides[0]), static_cast<int>(sides[1])};
  const io::ImageFiles frames =
      fs::exists(sequence.images) ? all_frames(sequence) : io::ImageFiles{};
  if (frames.paths.empty())
    throw io::file_error(sequence.truth, "this benchmark's overlaps need a frame, for its size");
  io::Image image;
  io::naming(frames.paths[0], [&] { io::decode_image(frames.read(frames.paths[0]), image); });
  return {image.width, image.height};
}

size_t late_start(const Sequence& sequence, size_t all) {
  const bool is_tiger1 =
      sequence.layout != Benchmark::kTc128 && io::lower_case(sequence.name) == "tiger1";
  return is_tiger1 && !sequence.target && all == 354 ? 5 : 0;
}

Clip open_clip(const Sequence& sequence, bool start_late) {
  Clip clip = {{}, read_truth(sequence)};
  std::vector<fs::path>& frames = clip.frames.paths;
  if (sequence.is_video) {
    clip.video = std::make_shared<io::VideoFile>(sequence.images, io::Reading(), 1);
  } else {
    clip.frames = all_frames(sequence);
    keep_labelled(sequence, clip.truth.regions.size(), frames);
  }
  if (clip.length() == 0)
    throw io::file_error(sequence.images, "it has no frames for " + sequence.name);
  if (start_late) drop_front(frames, late_start(sequence, frames.size()));
  clip.truth.fit(sequence, clip.length());
  const size_t rows = clip.truth.regions.size();
  if (sequence.layout == Benchmark::kNfs && frames.size() == rows + 1) frames.pop_back();
  const bool withheld =
      sequence.layout == Benchmark::kGot10k || sequence.layout == Benchmark::kTrackingNet;
  if (rows == 1 && withheld) {
    check_no_gaps(sequence, frames);
  } else if (rows != 1 && rows != clip.length()) {
    throw io::file_error(sequence.truth, "it has {}, but {} has {} for them", counted(rows, "row"),
                         sequence.images.string(), counted(clip.length(), "frame"));
  }
  return clip;
}

}  // namespace faf::eval
