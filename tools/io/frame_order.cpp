#include "tools/io/frame_order.h"

#include <algorithm>
#include <functional>
#include <set>
#include <unordered_map>

#include "tools/io/text.h"

namespace faf::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDigits = "0123456789";

bool is_frame(const fs::path& path) {
  // The last few cannot be decoded. They count all the same: skipping one would shift the rows.
  constexpr std::string_view kExtensions[] = {".jpg", ".jpeg", ".jpe", ".jfif", ".pnm",  ".png",
                                              ".bmp", ".ppm",  ".pgm", ".tif",  ".tiff", ".webp"};
  return !path.filename().string().starts_with('.') &&
         std::ranges::count(kExtensions, lower_case(path.extension())) > 0;
}

bool is_number(std::string_view run) { return run.find_first_of(kDigits) == 0; }

// Digits and other characters in turn: "a01.5" gives "a", "01", "." and "5".
std::vector<std::string> runs_in(std::string_view name) {
  std::vector<std::string> runs;
  for (; !name.empty(); name.remove_prefix(runs.back().size())) {
    runs.emplace_back(name.substr(
        0, is_number(name) ? name.find_first_not_of(kDigits) : name.find_first_of(kDigits)));
  }
  return runs;
}

// Each number gets its length in front, so that 2 sorts before 10.
std::string number_key(std::string_view digits) {
  skip(digits, "0");
  return std::string{'0', static_cast<char>(digits.size())}.append(digits);
}

// With `decimals`, digits after a point are a fraction, so that .25 sorts before .5.
std::string order_key(const fs::path& path, bool decimals = false) {
  const std::vector<std::string> runs = runs_in(lower_case(path.stem()));
  std::string key;
  for (size_t i = 0; i < runs.size(); ++i) {
    const bool fraction = decimals && i > 1 && runs[i - 1] == ".";
    if (fraction) key += number_key("");
    key += is_number(runs[i]) && !fraction ? number_key(runs[i]) : runs[i];
  }
  return key;
}

// A name without a number is a stray among numbered ones, unless it starts their series, as "shot"
// does that of "shot (2)".
void drop_strays(std::vector<fs::path>& frames) {
  const auto is_numbered = [](const fs::path& path) {
    return path.stem().string().find_first_of(kDigits) != std::string::npos;
  };
  if (2 * std::ranges::count_if(frames, is_numbered) <= std::ssize(frames)) return;
  std::set<std::string> series;
  for (const fs::path& path : frames) {
    const std::string name = path.stem();
    if (const size_t end = name.rfind(' '); end != std::string::npos && is_numbered(path))
      series.insert(name.substr(0, end));
  }
  std::erase_if(frames, [&](const fs::path& path) {
    return !is_numbered(path) && !series.contains(path.stem());
  });
}

// The numbers in a name, or the name if it has none.
std::string numbers_in(const std::string& name) {
  std::string numbers;
  for (const std::string& run : runs_in(name)) numbers += is_number(run) ? number_key(run) : "";
  return numbers.empty() ? name : numbers;
}

void check_no_twins(const std::vector<fs::path>& frames) {
  // Unless most names end so, "3 (1)" is a copy of "3".
  const auto is_copy = [](const fs::path& path) { return path.stem().string().ends_with(')'); };
  const bool copies = 2 * std::ranges::count_if(frames, is_copy) < std::ssize(frames);
  std::unordered_map<std::string, const fs::path*> seen;
  for (const fs::path& path : frames) {
    const std::string name = lower_case(path.stem());
    const size_t end = copies && is_copy(path) ? name.rfind(" (") : name.size();
    const fs::path* const twin = seen.emplace(numbers_in(name.substr(0, end)), &path).first->second;
    if (twin != &path)
      throw file_error(*twin, "it has the same frame number as " + path.filename().string());
  }
}

}  // namespace

std::vector<fs::path> order_frames(std::vector<fs::path> files) {
  std::erase_if(files, std::not_fn(is_frame));
  drop_strays(files);
  std::multiset<std::pair<std::string, fs::path>> keyed;
  for (const fs::path& path : files) keyed.emplace(order_key(path), path);
  files.clear();
  for (const auto& [key, path] : keyed) files.push_back(path);
  check_no_twins(files);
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
