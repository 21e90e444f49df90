#include "tools/track/preview.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "tools/io/output_file.h"
#include "tools/io/text.h"
#include "tools/io/video_source.h"
#include "tools/track/folder_preview.h"

namespace faf::track {
namespace {

namespace fs = std::filesystem;

class VideoPreview final : public Preview {
 public:
  VideoPreview(const fs::path& path, std::string container)
      : path_(path), container_(std::move(container)), file_(path) {}
  ~VideoPreview() override {
    try {
      if (writer_) writer_->finish();  // What a failed run leaves can be played.
    } catch (const std::exception&) {
      // The run's own error says more.
    }
  }

  void add(const io::Image& image, const io::Frame& frame, double frames_per_second) override {
    const double rate = std::clamp(frames_per_second, 1.0, 240.0);
    const double time = frame.time.value_or(static_cast<double>(frames_++) / rate);
    io::naming(path_, [&] {
      if (!writer_) {
        start_ = time;
        writer_ = io::video_library().record({fs::absolute(file_.start()), container_, image.width,
                                              image.height, rate, frame.pixel_aspect, frame.sound});
      }
      // Frames that were tracked backwards are shown in that order.
      writer_->add(image.rgb.data(), start_ + std::abs(time - start_));
    });
  }

  void finish() override {
    io::naming(path_, [&] {
      if (writer_) std::exchange(writer_, nullptr)->finish();
    });
    file_.finish();
  }

 private:
  fs::path path_;
  std::string container_;
  io::OutputFile file_;
  std::unique_ptr<video::Writer> writer_;
  size_t frames_ = 0;
  double start_ = 0;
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
