#include "tools/video/webp_reader.h"

#include <webp/demux.h>

#include "tools/video/sides.h"

namespace faf::video {
namespace {

constexpr int64_t kMostBytes = int64_t{1} << 30U;

void check(bool done) {
  if (!done) throw std::runtime_error("the WebP file is cut short or damaged");
}

class WebpReader final : public Reader {
 public:
  explicit WebpReader(const Source& source) {
    if (source.bytes->size() > kMostBytes)
      throw std::runtime_error(faf::format("it is over the limit of {} MB", kMostBytes >> 20U));
    file_.resize(source.bytes->size());
    source.bytes->read_all(0, std::as_writable_bytes(std::span(file_)));
    check(WebPGetInfo(file_.data(), file_.size(), &blank_.width, &blank_.height) != 0);
    check_sides(blank_.width, blank_.height);
    const WebPData data = {file_.data(), file_.size()};
    decoder_.reset(WebPAnimDecoderNew(&data, nullptr));
    check(decoder_ != nullptr);
    const WebPDemuxer* const chunks = WebPAnimDecoderGetDemuxer(decoder_.get());
    animated_ = (WebPDemuxGetI(chunks, WEBP_FF_FORMAT_FLAGS) & ANIMATION_FLAG) != 0;
    if (WebPChunkIterator exif;
        source.upright && WebPDemuxGetChunk(chunks, "EXIF", 1, &exif) != 0) {
      blank_.exif.assign(exif.chunk.bytes, exif.chunk.bytes + exif.chunk.size);
      WebPDemuxReleaseChunkIterator(&exif);
    }
  }

  bool advance() override {
    if (WebPAnimDecoderHasMoreFrames(decoder_.get()) == 0) return false;
    start_ = end_;
    check(WebPAnimDecoderGetNext(decoder_.get(), &rgba_, &end_) != 0);
    return true;
  }

  Picture picture() override {
    Picture picture = blank_;
    std::vector<uint8_t> rgb(size_t{3} * picture.width * picture.height);
    for (size_t i = 0; i < rgb.size() / 3; ++i) std::copy_n(&rgba_[4 * i], 3, &rgb[3 * i]);
    picture.take(std::move(rgb));
    return picture;
  }

  std::optional<double> time() const override {
    return animated_ ? std::optional(start_ / 1000.0) : std::nullopt;
  }

 private:
  std::vector<uint8_t> file_;
  std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder_ = {nullptr,
                                                                           WebPAnimDecoderDelete};
  Picture blank_ = {.channels = 3};
  bool animated_ = false;
  uint8_t* rgba_ = nullptr;
  int start_ = 0, end_ = 0;  // Of the current frame, in milliseconds.
};

}  // namespace

std::unique_ptr<Reader> open_webp(const Source& source) {
  return std::make_unique<WebpReader>(source);
}

}  // namespace faf::video
