#include "tools/io/video_still.h"

#include <stdexcept>

#include "tools/io/raw_frame.h"
#include "tools/io/video_source.h"

namespace faf::io {
namespace {

class MemoryBytes final : public video::Bytes {
 public:
  explicit MemoryBytes(std::string_view bytes) : bytes_(bytes) {}

  size_t read(int64_t offset, std::span<std::byte> into) override {
    return bytes_.copy(reinterpret_cast<char*>(into.data()), into.size(), std::min(offset, size()));
  }
  int64_t size() override { return std::ssize(bytes_); }

 private:
  std::string_view bytes_;
};

}  // namespace

bool needs_video_plugin(std::string_view bytes) {
  return video::is_tiff(bytes) || video::is_webp(bytes);
}

void decode_with_video_plugin(std::string_view bytes, Image& image, bool upright) {
  const std::unique_ptr<video::Reader> reader =
      video_library().open({.kind = video::Source::Kind::kFile,
                            .bytes = std::make_shared<MemoryBytes>(bytes),
                            .upright = upright});
  if (!reader->advance()) throw std::runtime_error("it holds no picture of full size");
  to_rgb(RawFrame().convert(reader->picture()), image);
  if (reader->advance())
    throw std::runtime_error("it holds several pictures; give this file itself as the input");
}

}  // namespace faf::io
