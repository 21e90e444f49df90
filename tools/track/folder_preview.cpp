#include "tools/track/folder_preview.h"

#include <fcntl.h>

#include <algorithm>

#include "tools/io/file.h"
#include "tools/io/output_file.h"

namespace faf::track {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "preview_";

std::vector<fs::path> previews_in(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::copy_if(fs::directory_iterator(folder), {}, std::back_inserter(paths), is_preview_picture);
  return paths;
}

class FolderPreview final : public Preview {
 public:
  explicit FolderPreview(const fs::path& folder)
      : folder_(folder), unfinished_(unfinished_previews(folder)) {}

  void add(const io::Image& image, const io::Frame& frame, double /*frames_per_second*/) override {
    if (lock_.get() < 0) start();
    const fs::path path = unfinished_ / faf::format("{}{:06}.jpg", kPrefix, frame.number);
    if (!(std::ofstream(path, std::ios::binary) << io::encode_jpeg(image) << std::flush))
      throw io::system_file_error(path);
  }

  void finish() override {
    for (const fs::path& path : previews_in(unfinished_))
      fs::rename(path, folder_ / path.filename());
    std::error_code not_empty;
    fs::remove(unfinished_, not_empty);
  }

 private:
  void start() {
    io::make_folder(folder_, folder_);
    lock_ = io::Descriptor(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (lock_.get() < 0) throw io::system_file_error(folder_);
    io::lock_output(lock_, folder_);
    io::make_folder(unfinished_, folder_);
    for (const fs::path& abandoned : previews_in(unfinished_)) fs::remove(abandoned);
  }

  fs::path folder_, unfinished_;
  io::Descriptor lock_;
};

}  // namespace

bool names_preview_folder(const fs::path& path) {
  return fs::is_directory(path) || (!path.has_extension() && !fs::exists(path));
}

std::unique_ptr<Preview> make_folder_preview(const fs::path& folder) {
  return std::make_unique<FolderPreview>(folder);
}

fs::path unfinished_previews(const fs::path& folder) { return folder / "preview.partial"; }

bool is_preview_picture(const fs::path& path) {
  const std::string stem = path.stem();
  return stem.starts_with(kPrefix) && stem.size() >= kPrefix.size() + 6 &&
         path.extension() == ".jpg" &&
         stem.find_first_not_of("0123456789", kPrefix.size()) == std::string::npos;
}

}  // namespace faf::track
