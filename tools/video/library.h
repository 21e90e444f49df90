// What the command sees of its video plugin, the only part that links FFmpeg, libtiff and libwebp.
// Its errors are std::runtime_error.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "faf/tracker.h"

namespace faf::video {

// For an input that states no rate.
inline constexpr double kDefaultFramesPerSecond = 30;

// Of a file, a pipe or memory.
class Bytes {
 public:
  virtual ~Bytes() = default;

  // At least one byte, except at the end.
  virtual size_t read(int64_t offset, std::span<std::byte> into) = 0;
  // A pipe is read to its end for this.
  virtual int64_t size() = 0;
  // A pipe keeps its bytes only until this call.
  virtual void stop_keeping() {}
  virtual bool can_read(int64_t /*offset*/) const { return true; }

  // Stops short only at the end.
  size_t read_all(int64_t offset, std::span<std::byte> into) {
    size_t done = 0;
    for (size_t count = 1; count > 0 && done < into.size(); done += count)
      count = read(offset + static_cast<int64_t>(done), into.subspan(done));
    return done;
  }
};

struct Source {
  enum class Kind { kFile, kPipe, kAddress, kCamera };

  Kind kind;
  std::string name = {};              // A path or an address.
  std::shared_ptr<Bytes> bytes = {};  // Of a file or a pipe.
  int threads = 1;
  bool upright = true;
  bool accept_damage = false;
  bool live = false;  // The least delay matters more than speed.
  bool keep_sound = false;
  int silence_limit = 0;  // The seconds that an address or a camera may send no video.
  std::function<bool()> cancelled = [] { return false; };
};

// Borrowed from the decoder where possible, and so never to be changed.
struct Picture {
  enum class Layout { kYuv420, kPacked8, kPacked16 };

  Layout layout = Layout::kPacked8;
  int width = 0, height = 0;
  int channels = 1;  // Of the packed layouts: 1 or 3.
  std::array<const uint8_t*, 3> planes = {};
  std::array<size_t, 3> row_bytes = {};
  bool full_range = false;  // These two are of YUV.
  bool bt709 = false;
  int orientation = 0;      // EXIF's, if it is still to be applied,
  std::string exif = {};    // or else the block that may state it.
  double pixel_aspect = 1;  // A pixel's width over its height.
  std::shared_ptr<const void> owner = {};

  // Of a packed layout, without padding.
  template <class Sample>
  void take(std::vector<Sample> samples) {
    const auto kept = std::make_shared<std::vector<Sample>>(std::move(samples));
    planes[0] = reinterpret_cast<const uint8_t*>(kept->data());
    row_bytes[0] = sizeof(Sample) * width * channels;
    owner = kept;
  }
};

struct Description {
  double frames_per_second = 0;        // 0 if unknown.
  std::optional<double> seconds = {};  // As the header states it.
  int clockwise_degrees = 0;
  bool mirrored = false;
};

// A file's frames, in the order in which they are shown.
struct Index {
  size_t frames = 0;
  std::vector<double> times = {};    // Empty if the file has none.
  std::vector<int64_t> stamps = {};  // The file's own, which rise. Empty if they are of no use.
  std::vector<size_t> keys = {0};    // The frames at which decoding can start.
  bool reordered = false;            // The stamps show that frames are stored in another order.

  size_t key_for(size_t frame) const { return *(std::ranges::upper_bound(keys, frame) - 1); }
};

// Decoded sound on its way from a reader to a writer, which may be on another thread.
class Soundtrack;

class Reader {
 public:
  virtual ~Reader() = default;

  // To the next frame. False at the end. It goes on through damage where it can.
  virtual bool advance() = 0;
  // The cause of any damage since the last call. It may lie a few frames ahead.
  virtual std::optional<std::string> take_damage() { return std::nullopt; }

  // These are of the current frame.
  virtual Picture picture() = 0;
  virtual Description description() const { return {}; }
  virtual bool is_key_frame() const { return true; }
  // In seconds since the first frame, if the input has timestamps.
  virtual std::optional<double> time() const { return std::nullopt; }
  // Null if the frame's own stamp is missing.
  virtual std::optional<int64_t> stamp() const { return std::nullopt; }

  // On a file's frame 0: lists its frames without decoding them, at least until both this frame
  // and this time. Nothing if they might not be those that advance() gives.
  virtual std::optional<Index> list_frames(size_t /*frame*/, double /*time*/) const { return {}; }
  // To a frame whose key frame is not frame 0. After false or an error, only this may be called.
  virtual bool seek(const Index& /*index*/, size_t /*frame*/) { return false; }

  // Null without sound, or without Source::keep_sound.
  virtual std::shared_ptr<Soundtrack> sound() const { return nullptr; }
  // Reads the sound up to the current frame, which may be stored later. No advance() may follow.
  virtual void complete_sound() {}
  // On frame 0: takes over the soundtrack of a connection that was lost, and moves to this time.
  virtual void carry_on(const std::shared_ptr<Soundtrack>& /*sound*/, double /*time*/) {}
};

struct Recording {
  std::string path;
  std::string container;  // FFmpeg's name for it.
  int width, height;
  double frames_per_second;
  double pixel_aspect;
  std::shared_ptr<Soundtrack> sound;
};

class Writer {
 public:
  virtual ~Writer() = default;

  // Packed RGB, with its time on the soundtrack's clock.
  virtual void add(const uint8_t* rgb, double time) = 0;
  virtual void finish() = 0;
};

struct Library {
  std::string_view version = kVersion;
  std::unique_ptr<Reader> (*open)(const Source& source);
  std::unique_ptr<Writer> (*record)(const Recording& recording);
};

// The first 12 bytes tell. BigTIFF counts too.
inline bool is_tiff(std::string_view head) {
  using std::string_view_literals::operator""sv;
  head = head.substr(0, 4);
  return head == "II*\0"sv || head == "MM\0*"sv || head == "II+\0"sv || head == "MM\0+"sv;
}

inline bool is_webp(std::string_view head) {
  return head.size() >= 12 && head.starts_with("RIFF") && head.substr(8, 4) == "WEBP";
}

}  // namespace faf::video
