#include "tools/eval/folders.h"

#include <algorithm>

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

}  // namespace faf::eval
