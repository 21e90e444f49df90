#include "tools/track/preview.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <optional>

#include "tools/io/output_file.h"
#include "tools/io/process.h"
#include "tools/io/text.h"
#include "tools/track/folder_preview.h"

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

  void add(const io::Image& image, const io::Frame& /*frame*/, double frames_per_second) override {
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

}  // namespace

std::unique_ptr<Preview> make_preview(const fs::path& path) {
  const std::map<std::string, std::string> containers = {
      {".mp4", "mp4"}, {".m4v", "mp4"}, {".mov", "mov"}, {".mkv", "matroska"}, {".webm", "webm"}};
  if (names_preview_folder(path)) return make_folder_preview(path);
  const auto container = containers.find(io::lower_case(path.extension()));
  if (container == containers.end())
    throw io::file_error(path, "render to .mp4, .mov, .mkv or .webm, or to a folder, as in name/");
  return std::make_unique<VideoPreview>(path, container->second);
}

}  // namespace faf::track
