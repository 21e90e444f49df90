#include "tools/track/preview.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <optional>

#include "tools/io/output_file.h"
#include "tools/io/process.h"
#include "tools/io/text.h"

namespace faf::track {
namespace {

namespace fs = std::filesystem;

class VideoPreview final : public Preview {
 public:
  VideoPreview(const fs::path& path, std::string container)
      : path_(path), container_(std::move(container)), file_(path) {}
  // What a failed run leaves can be played.
  ~VideoPreview() override {
    if (ffmpeg_) close();
  }

  void protect(std::span<const fs::path> inputs) const override { file_.protect(inputs); }

  void add(const io::Image& image, size_t /*number*/, double frames_per_second) override {
    if (!ffmpeg_) io::naming(path_, [&] { start(image, frames_per_second); });
    const auto bytes = std::as_bytes(std::span(image.rgb));
    if (io::write_fully(frames_.get(), bytes) != bytes.size()) throw failure();
  }

  void finish() override {
    if (!close()) throw failure();
    file_.finish();
  }

 private:
  void start(const io::Image& image, double frames_per_second) {
    const std::string size = faf::format("{}x{}", image.width, image.height);
    const std::string rate = std::to_string(std::clamp(frames_per_second, 1.0, 240.0));
    // Players need 4:2:0, and so even sides.
    const char* const filters =
        "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p";
    io::Pipe frames = io::Pipe::wide();
    messages_ = io::scratch_file();
    ffmpeg_.emplace(
        std::vector<std::string>{
            "ffmpeg",      "-v",       "error",    "-xerror",
            "-f",          "rawvideo", "-pix_fmt", "rgb24",
            "-s",          size,       "-r",       rate,
            "-i",          "pipe:0",   "-vf",      filters,
            "-colorspace", "bt709",    "-preset",  "superfast",
            "-f",          container_, "-y",       fs::absolute(file_.start())},
        frames.out_of.get(), messages_.get(), messages_.get());
    frames_ = std::move(frames.into);
  }

  bool close() {
    frames_ = io::Descriptor();
    return ffmpeg_->succeeded();
  }

  io::FileError failure() {
    close();
    std::string message(300, '\0');
    message.resize(std::max<ssize_t>(pread(messages_.get(), message.data(), message.size(), 0), 0));
    return io::file_error(path_,
                          "ffmpeg could not write it: " + message.substr(0, message.find('\n')));
  }

  fs::path path_;
  std::string container_;
  io::OutputFile file_;
  io::Descriptor frames_, messages_;
  std::optional<io::Process> ffmpeg_;
};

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

  void add(const io::Image& image, size_t number, double /*frames_per_second*/) override {
    if (!std::exchange(started_, true)) {
      io::make_folder(unfinished_, folder_);
      for (const fs::path& earlier : previews_in(unfinished_)) fs::remove(earlier);
    }
    const fs::path path = unfinished_ / faf::format("{}{:06}.jpg", kPrefix, number);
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

std::unique_ptr<Preview> make_preview(const fs::path& path) {
  const std::map<std::string, std::string> containers = {
      {".mp4", "mp4"}, {".m4v", "mp4"}, {".mov", "mov"}, {".mkv", "matroska"}, {".webm", "webm"}};
  if (fs::is_directory(path) || (!path.has_extension() && !fs::exists(path)))
    return std::make_unique<FolderPreview>(path);
  const auto container = containers.find(io::lower_case(path.extension()));
  if (container == containers.end())
    throw io::file_error(path, "render to .mp4, .mov, .mkv or .webm, or to a folder, as in name/");
  return std::make_unique<VideoPreview>(path, container->second);
}

}  // namespace faf::track
