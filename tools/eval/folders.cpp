#include "tools/eval/folders.h"

#include <algorithm>

#include "tools/io/text.h"

namespace faf::eval {

Listing::Listing(const fs::path& folder) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || name == "__MACOSX") continue;
    (entry.is_directory(error) ? folders : files).push_back(entry.path());
  }
  std::ranges::sort(folders);
  std::ranges::sort(files);
}

std::vector<fs::path> Listing::files_ending(std::string_view end) const {
  std::vector<fs::path> chosen;
  std::ranges::copy_if(files, std::back_inserter(chosen),
                       [&](const fs::path& file) { return io::lower_case(file).ends_with(end); });
  return chosen;
}

std::string folder_name(const fs::path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path().filename();
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr size_t kMost = 5;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMost); ++i)
    text += (i == 0 ? "" : ", ") + names[i];
  return names.size() > kMost ? text + " and " + std::to_string(names.size() - kMost) + " more"
                              : text;
}

std::string counted(size_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

}  // namespace faf::eval
