#include "tools/io/sequence.h"

#include <algorithm>

#include "tools/io/box_file.h"
#include "tools/io/file.h"
#include "tools/io/frame_order.h"

namespace faf::io {
namespace {

namespace fs = std::filesystem;

// OTB sequences whose truth covers only some of their images.
struct PartlyLabelled {
  std::string_view name;
  size_t rows, skipped_frames;
};
constexpr PartlyLabelled kPartlyLabelled[] = {{"david", 471, 299},
                                              {"diving", 215, 0},
                                              {"football1", 74, 0},
                                              {"freeman3", 460, 0},
                                              {"freeman4", 283, 0}};

std::vector<fs::path> find_truth_files(const fs::path& folder) {
  for (const char* name : {"groundtruth_rect.txt", "groundtruth.txt"}) {
    if (fs::exists(folder / name)) return {folder / name};
  }
  std::vector<fs::path> files;
  for (const char* name : {"groundtruth_rect.1.txt", "groundtruth_rect.2.txt"}) {
    if (fs::exists(folder / name) && !read_lines(folder / name).empty())
      files.push_back(folder / name);
  }
  return files;
}

void keep_labelled_frames(const fs::path& folder, Sequence& sequence) {
  const std::string name = lower_case(fs::canonical(folder).filename());
  const auto* const known = std::ranges::find(kPartlyLabelled, name, &PartlyLabelled::name);
  std::vector<fs::path>& frames = sequence.frames;
  if (known == std::end(kPartlyLabelled) || sequence.truth_files.empty() ||
      frames.size() < known->skipped_frames + known->rows ||
      read_regions(sequence.truth_files[0]).size() != known->rows)
    return;
  frames.erase(frames.begin(), frames.begin() + static_cast<ptrdiff_t>(known->skipped_frames));
  frames.resize(known->rows);
}

}  // namespace

Sequence open_sequence(const fs::path& folder) {
  fs::path images = folder;
  for (const char* name : {"color", "img"}) {
    if (std::error_code unreadable; fs::is_directory(folder / name, unreadable))
      images = folder / name;
  }
  Sequence sequence = {list_frames(images), find_truth_files(folder)};
  keep_labelled_frames(folder, sequence);
  return sequence;
}

}  // namespace faf::io
