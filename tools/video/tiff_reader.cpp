#include "tools/video/tiff_reader.h"

#include <tiffio.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <utility>
#include <vector>

#include "tools/video/sides.h"

namespace faf::video {
namespace {

// libtiff has one handler for all files.
thread_local char latest_error[200];

void keep_error(const char* /*module*/, const char* pattern, va_list values) {
  std::vsnprintf(latest_error, sizeof latest_error, pattern, values);
}

class TiffReader final : public Reader {
 public:
  explicit TiffReader(const Source& source)
      : bytes_(source.bytes), size_(bytes_->size()), upright_(source.upright) {
    static std::once_flag once;
    std::call_once(once, [] {
      TIFFSetErrorHandler(keep_error);
      TIFFSetWarningHandler(nullptr);
    });
    const auto refuse_write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
    const auto close = [](thandle_t) { return 0; };
    // "m": never mapped.
    file_.reset(TIFFClientOpen("TIFF", "rm", this, read, refuse_write, seek, close, size, nullptr,
                               nullptr));
    check(file_ != nullptr);
    if (const char* const text = field<const char*>(TIFFTAG_IMAGEDESCRIPTION)) {
      const char* const count = std::strstr(text, "\nimages=");
      if (count != nullptr && std::string_view(text).starts_with("ImageJ="))
        stated_pages_ = std::strtoull(std::strchr(count, '=') + 1, nullptr, 10);
    }
  }

  bool advance() override {
    // The first page is open already.
    if (pages_ > 0 && !next_page()) return false;
    while ((field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) {
      if (!next_page()) return false;
    }
    ++pages_;
    return true;
  }

  Picture picture() override {
    const auto width = field<uint32_t>(TIFFTAG_IMAGEWIDTH);
    const auto height = field<uint32_t>(TIFFTAG_IMAGELENGTH);
    check_sides(width, height);
    Picture picture = {.width = static_cast<int>(width), .height = static_cast<int>(height)};
    if (upright_) picture.orientation = field<uint16_t>(TIFFTAG_ORIENTATION);
    const auto bits = field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const auto colours = field<uint16_t>(TIFFTAG_PHOTOMETRIC);
    const auto samples = field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    picture.channels = colours == PHOTOMETRIC_MINISBLACK ? 1 : 3;
    const bool plain =
        (colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_RGB) &&
        samples >= picture.channels && samples <= 4 &&
        (samples == 1 || field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG);
    if (field<uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP || bits > 16) {
      throw std::runtime_error(faf::format(
          "its samples are {}-bit or floating-point numbers; save them as 8- or 16-bit integers",
          bits));
    }
    if (plain && bits == 16) {
      picture.layout = Picture::Layout::kPacked16;
      picture.take(read_samples<uint16_t>(picture));
    } else if (plain && bits == 8) {
      picture.take(read_samples<uint8_t>(picture));
    } else {
      picture.channels = 3;
      picture.take(render(picture));
    }
    return picture;
  }

 private:
  static tmsize_t read(thandle_t self, void* into, tmsize_t count) {
    auto& reader = *static_cast<TiffReader*>(self);
    try {
      const auto done = static_cast<tmsize_t>(reader.bytes_->read_all(
          reader.offset_, {static_cast<std::byte*>(into), static_cast<size_t>(count)}));
      reader.offset_ += done;
      reader.end_ = std::max(reader.end_, reader.offset_);
      // libtiff takes a file that ends within a page's header for one without further pages.
      reader.cut_short_ |= done < count;
      return done;
    } catch (...) {
      reader.read_error_ = std::current_exception();
      return -1;
    }
  }

  static toff_t size(thandle_t self) { return static_cast<TiffReader*>(self)->size_; }

  static toff_t seek(thandle_t self, toff_t offset, int whence) {
    int64_t& place = static_cast<TiffReader*>(self)->offset_;
    if (whence != SEEK_SET) offset += whence == SEEK_END ? size(self) : place;
    place = static_cast<int64_t>(std::min(offset, size(self)));
    return offset;
  }

  // Of a page that is passed over, the pixels are never read.
  void note_end_of_page() {
    TIFF* const file = file_.get();
    const uint32_t parts =
        TIFFIsTiled(file) != 0 ? TIFFNumberOfTiles(file) : TIFFNumberOfStrips(file);
    if (parts == 0) return;
    const uint64_t end =
        TIFFGetStrileOffset(file, parts - 1) + TIFFGetStrileByteCount(file, parts - 1);
    end_ = std::max(end_, static_cast<int64_t>(std::min<uint64_t>(end, size_)));
  }

  // libtiff would not look beyond the first of several files that were joined.
  void check_no_file_follows() const {
    std::string after(4096, '\0');  // A writer may pad its file with zeros.
    after.resize(bytes_->read_all(end_, std::as_writable_bytes(std::span(after))));
    if (is_tiff(after.erase(0, after.find_first_not_of('\0'))))
      throw std::runtime_error(
          "it is several TIFF files in a row; give them as a folder, or as one multi-page file");
  }

  bool next_page() {
    note_end_of_page();
    if (TIFFLastDirectory(file_.get()) == 0) {
      check(TIFFReadDirectory(file_.get()) != 0);
      return true;
    }
    check_no_file_follows();
    // Past 4 GB, ImageJ lists only a stack's first page.
    if (pages_ >= stated_pages_) return false;
    throw std::runtime_error(
        faf::format("it lists only {} of its {} pages; save it as BigTIFF, or as a folder", pages_,
                    stated_pages_));
  }

  void check(bool done) const {
    if (read_error_) std::rethrow_exception(read_error_);
    if (cut_short_) throw std::runtime_error("the TIFF file is cut short");
    if (!done)
      throw std::runtime_error(faf::format("the TIFF file cannot be read: {}", +latest_error));
  }

  template <class Value>
  Value field(uint32_t tag) const {
    Value value = {};
    TIFFGetFieldDefaulted(file_.get(), tag, &value);
    return value;
  }

  // Without their alpha. A strip is read as a tile of the page's width.
  template <class Sample>
  std::vector<Sample> read_samples(const Picture& picture) {
    TIFF* const file = file_.get();
    const bool tiled = TIFFIsTiled(file) != 0;
    const uint32_t width = picture.width;
    const uint32_t height = picture.height;
    const uint32_t tile_width = tiled ? field<uint32_t>(TIFFTAG_TILEWIDTH) : width;
    const uint32_t tile_height = tiled ? field<uint32_t>(TIFFTAG_TILELENGTH)
                                       : std::min(field<uint32_t>(TIFFTAG_ROWSPERSTRIP), height);
    if (std::min(tile_width, tile_height) == 0 || std::max(tile_width, tile_height) > kMaxImageSide)
      throw std::runtime_error(
          faf::format("its tiles are {} x {} pixels", tile_width, tile_height));
    const size_t stored = field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const size_t kept = picture.channels;
    const Sample sign = field<uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT
                            ? 1U << (8 * sizeof(Sample) - 1)
                            : 0;
    std::vector<Sample> tile(stored * tile_width * tile_height);
    std::vector<Sample> page(kept * width * height);
    const auto decode = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    for (uint32_t top = 0, number = 0; top < height; top += tile_height) {
      for (uint32_t left = 0; left < width; left += tile_width) {
        check(decode(file, number++, tile.data(), std::ssize(std::as_bytes(std::span(tile)))) > 0);
        const size_t columns = std::min(tile_width, width - left);
        for (size_t y = 0; y < std::min(tile_height, height - top); ++y) {
          const Sample* const from = &tile[y * tile_width * stored];
          Sample* const to = &page[((top + y) * width + left) * kept];
          for (size_t x = 0; x < columns; ++x) {
            for (size_t c = 0; c < kept; ++c) to[x * kept + c] = from[x * stored + c] ^ sign;
          }
        }
      }
    }
    return page;
  }

  // Palettes, YCbCr, single bits and the like.
  std::vector<uint8_t> render(const Picture& picture) {
    std::vector<uint32_t> pixels(static_cast<size_t>(picture.width) * picture.height);
    // Asked for in the file's own orientation, the rows come as they are stored.
    check(TIFFReadRGBAImageOriented(file_.get(), picture.width, picture.height, pixels.data(),
                                    field<uint16_t>(TIFFTAG_ORIENTATION), 1) != 0);
    std::vector<uint8_t> rgb(3 * pixels.size());
    for (size_t i = 0; i < rgb.size(); ++i) rgb[i] = pixels[i / 3] >> (i % 3 * 8);
    return rgb;
  }

  std::shared_ptr<Bytes> bytes_;
  int64_t size_;
  bool upright_;
  int64_t offset_ = 0;
  int64_t end_ = 0;  // Of all that the pages so far take up.
  std::exception_ptr read_error_;
  bool cut_short_ = false;
  size_t pages_ = 0, stated_pages_ = 0;
  std::unique_ptr<TIFF, void (*)(TIFF*)> file_ = {nullptr, TIFFClose};
};

}  // namespace

std::unique_ptr<Reader> open_tiff(const Source& source) {
  return std::make_unique<TiffReader>(source);
}

}  // namespace faf::video
