#include "tools/track/folder_preview.h"

#include <algorithm>

#include "tools/io/file.h"
#include "tools/io/output_file.h"

namespace faf::track {
namespace {

namespace fs = std::filesystem;

// Of the folder's files it touches only earlier previews.
class FolderPreview final : public Preview {
 public:
  explicit FolderPreview(const fs::path& folder)
      : folder_(folder), unfinished_(folder / "preview.partial") {}

  void protect(std::span<const fs::path> inputs) const override {
    for (const fs::path& folder : {folder_, unfinished_}) {
      io::refuse_same_file(folder, inputs, "the previews would land among these frames");
      for (std::error_code missing; const fs::path& input : inputs) {
        if (is_preview(input) && fs::equivalent(folder, fs::absolute(input).parent_path(), missing))
          throw io::file_error(input, "the output would overwrite this input");
      }
    }
  }

  void add(const io::Image& image, const io::Frame& frame, double /*frames_per_second*/) override {
    if (!std::exchange(started_, true)) {
      io::make_folder(unfinished_, folder_);
      for (const fs::path& earlier : previews_in(unfinished_)) fs::remove(earlier);
    }
    const fs::path path = unfinished_ / faf::format("{}{:06}.jpg", kPrefix, frame.number);
    if (!(std::ofstream(path, std::ios::binary) << io::encode_jpeg(image) << std::flush))
      throw io::system_file_error(path);
  }

  void finish() override {
    for (const fs::path& earlier : previews_in(folder_)) fs::remove(earlier);
    for (const fs::path& path : previews_in(unfinished_))
      fs::rename(path, folder_ / path.filename());
    std::error_code not_empty;
    fs::remove(unfinished_, not_empty);
  }

 private:
  static constexpr std::string_view kPrefix = "preview_";

  static bool is_preview(const fs::path& path) {
    const std::string stem = path.stem();
    return stem.starts_with(kPrefix) && stem.size() >= kPrefix.size() + 6 &&
           path.extension() == ".jpg" &&
           stem.find_first_not_of("0123456789", kPrefix.size()) == std::string::npos;
  }

  static std::vector<fs::path> previews_in(const fs::path& folder) {
    std::vector<fs::path> paths;
    std::copy_if(fs::directory_iterator(folder), {}, std::back_inserter(paths), is_preview);
    return paths;
  }

  fs::path folder_, unfinished_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<Preview> make_folder_preview(const fs::path& folder) {
  return std::make_unique<FolderPreview>(folder);
}

}  // namespace faf::track
