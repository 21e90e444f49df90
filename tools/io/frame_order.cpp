#include "tools/io/frame_order.h"

#include <algorithm>
#include <cctype>

#include "tools/io/file.h"
#include "tools/io/text.h"

namespace faf::io {
namespace {

namespace fs = std::filesystem;

bool is_frame(const fs::path& path) {
  // The last few cannot be decoded. They count all the same: skipping one would shift the rows.
  constexpr std::string_view kExtensions[] = {".jpg", ".jpeg", ".jpe", ".jfif", ".pnm",  ".png",
                                              ".bmp", ".ppm",  ".pgm", ".tif",  ".tiff", ".webp"};
  return !path.filename().string().starts_with('.') &&
         std::ranges::count(kExtensions, lower_case(path.extension())) > 0;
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

}  // namespace

std::vector<fs::path> order_frames(std::vector<fs::path> files) {
  std::vector<std::pair<std::string, fs::path>> keyed;
  for (fs::path& path : files) {
    if (!is_frame(path)) continue;
    std::string key = order_key(path);
    keyed.emplace_back(std::move(key), std::move(path));
  }
  std::sort(keyed.begin(), keyed.end());
  const auto twin = std::ranges::adjacent_find(
      keyed, {}, [](const auto& pair) -> auto& { return pair.first; });
  if (twin != keyed.end()) {
    throw file_error(twin->second, "it has the same frame number as " +
                                       std::next(twin)->second.filename().string());
  }
  files.clear();
  for (auto& [key, path] : keyed) files.push_back(std::move(path));
  const auto doubtful = std::ranges::is_sorted_until(
      files, {}, [](const fs::path& path) { return order_key(path, true); });
  if (doubtful != files.end()) {
    throw file_error(
        *doubtful,
        "its place depends on whether its number has decimals; pad the names to one length");
  }
  return files;
}

std::vector<fs::path> list_frames(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!entry.is_directory()) files.push_back(entry.path());
  }
  if (error) throw file_error(folder, error.message());
  return order_frames(std::move(files));
}

}  // namespace faf::io
