#include "tools/io/sequence.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <sstream>

#include "tools/io/box_text.h"
#include "tools/io/file.h"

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

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

bool is_frame(const fs::directory_entry& entry) {
  // The last few cannot be decoded. They count all the same: skipping one would shift the rows.
  constexpr std::string_view kExtensions[] = {".jpg", ".jpeg", ".jpe", ".jfif", ".pnm",  ".png",
                                              ".bmp", ".ppm",  ".pgm", ".tif",  ".tiff", ".webp"};
  return !entry.path().filename().string().starts_with('.') && !entry.is_directory() &&
         std::ranges::count(kExtensions, lower_case(entry.path().extension())) > 0;
}

// Each run of digits gets its length in front, so that 2 sorts before 10. With `decimals`, a run
// after a point is a fraction instead, so that .25 sorts before .5.
std::string order_key(const fs::path& path, bool decimals = false) {
  const std::string name = lower_case(path.stem());
  std::string key;
  for (size_t at = 0; at < name.size();) {
    const size_t end = std::min(name.find_first_not_of("0123456789", at), name.size());
    if (end == at) {
      key += name[at++];
      continue;
    }
    const bool fraction = decimals && at > 1 && name[at - 1] == '.' &&
                          std::isdigit(static_cast<unsigned char>(name[at - 2])) != 0;
    const size_t first = fraction ? at : std::min(name.find_first_not_of('0', at), end);
    key += {'0', static_cast<char>(fraction ? 0 : end - first)};
    key.append(name, first, end - first);
    at = end;
  }
  return key;
}

std::vector<fs::path> list_frames(const fs::path& folder) {
  std::vector<std::pair<std::string, fs::path>> keyed;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_frame(entry)) keyed.emplace_back(order_key(entry.path()), entry.path());
  }
  if (keyed.empty()) throw file_error(folder, "it holds no JPEG, PNG, BMP or PNM images");
  std::sort(keyed.begin(), keyed.end());
  const auto twin = std::ranges::adjacent_find(
      keyed, {}, [](const auto& pair) -> auto& { return pair.first; });
  if (twin != keyed.end()) {
    throw file_error(twin->second, "it has the same frame number as " +
                                       std::next(twin)->second.filename().string());
  }
  std::vector<fs::path> frames;
  frames.reserve(keyed.size());
  for (auto& [key, path] : keyed) frames.push_back(std::move(path));
  const auto doubtful = std::ranges::is_sorted_until(
      frames, {}, [](const fs::path& path) { return order_key(path, true); });
  if (doubtful != frames.end()) {
    throw file_error(
        *doubtful,
        "its place depends on whether its number has decimals; pad the names to one length");
  }
  return frames;
}

std::vector<std::string> read_rows(const fs::path& path) {
  std::string text = read_file(path);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::ranges::replace(text, '\r', '\n');
  std::istringstream lines(text);
  std::vector<std::string> rows;
  for (std::string line; std::getline(lines, line);) {
    if (line.find_first_not_of(" \t,") != std::string::npos) rows.push_back(line);
  }
  return rows;
}

std::vector<fs::path> find_truth_files(const fs::path& folder) {
  for (const char* name : {"groundtruth_rect.txt", "groundtruth.txt"}) {
    if (fs::exists(folder / name)) return {folder / name};
  }
  std::vector<fs::path> files;
  for (const char* name : {"groundtruth_rect.1.txt", "groundtruth_rect.2.txt"}) {
    if (fs::exists(folder / name) && !read_rows(folder / name).empty())
      files.push_back(folder / name);
  }
  return files;
}

void keep_labelled_frames(const fs::path& folder, size_t rows, std::vector<fs::path>& frames) {
  const std::string name = lower_case(fs::canonical(folder).filename());
  for (const PartlyLabelled& known : kPartlyLabelled) {
    if (known.name != name || known.rows != rows || frames.size() < known.skipped_frames + rows)
      continue;
    frames.erase(frames.begin(),
                 frames.begin() + static_cast<std::ptrdiff_t>(known.skipped_frames));
    frames.resize(rows);
  }
}

Box first_box(const fs::path& truth, const std::vector<std::string>& rows, size_t frames) {
  if (rows.empty()) throw file_error(truth, "it is empty; give the start box with --box");
  if (rows[0].find('\0') != std::string::npos) throw file_error(truth, "it is not UTF-8 text");
  Box box = {};
  try {
    box = parse_box(rows[0]);
    if (!(box.w > 0 && box.h > 0 && std::isfinite(box.x + box.y + box.w + box.h))) {
      throw std::invalid_argument("the target is absent (" + to_text(box) +
                                  "); give the start box with --box");
    }
  } catch (const std::invalid_argument& error) {
    throw file_error(truth, std::string("row 1: ") + error.what());
  }
  // A single row is a test split's start box.
  if (rows.size() == 1 || rows.size() == frames) return box;
  throw file_error(
      truth,
      "it has " + std::to_string(rows.size()) + " rows for " + std::to_string(frames) +
          " images, so its first row may not be the first image's; give the start box with --box");
}

}  // namespace

Sequence open_sequence(const fs::path& folder, const std::optional<Box>& start) {
  if (!fs::is_directory(folder))
    throw file_error(folder, fs::exists(folder) ? "not a folder of images" : "no such folder");
  fs::path images = folder;
  for (const char* name : {"color", "img"}) {
    if (fs::is_directory(folder / name)) images = folder / name;
  }
  Sequence sequence = {list_frames(images), find_truth_files(folder), start.value_or(Box{})};
  if (!start && sequence.truth_files.size() != 1) {
    throw file_error(folder,
                     std::string(sequence.truth_files.empty() ? "it has no ground truth"
                                                              : "it has truth for two targets") +
                         "; give the start box with --box x,y,w,h");
  }
  if (sequence.truth_files.empty()) return sequence;
  const std::vector<std::string> rows = read_rows(sequence.truth_files[0]);
  keep_labelled_frames(folder, rows.size(), sequence.frames);
  if (!start) sequence.start = first_box(sequence.truth_files[0], rows, sequence.frames.size());
  return sequence;
}

}  // namespace faf::io
