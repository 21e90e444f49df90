// The faftrack library. Bad arguments throw std::invalid_argument; a bad model file or a device
// failure throws std::runtime_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "faf/parameters.h"

namespace faf {

namespace weights {
class ModelFile;
}

inline constexpr const char* kVersion = "0.1.0";
inline constexpr int kMaxImageSide = 16384;

// Top-left corner and size, in pixels.
struct Box {
  float x, y, w, h;
};

enum class PixelFormat { kRgb, kBgr, kRgba, kGrey };

// Borrowed 8-bit pixels in host memory, from 2 to kMaxImageSide a side.
struct ImageView {
  const uint8_t* pixels;
  int width, height;
  PixelFormat format = PixelFormat::kRgb;
  size_t row_bytes = 0;  // 0 means that the rows have no padding.
};

enum class Status { kTracked, kUncertain, kLost };

struct Result {
  int target;
  Box box;
  float score;  // The classifier's peak, clamped to [0, 1].
  Status status;
};

// Immutable and cheap to copy. Any number of trackers may share it.
class Model {
 public:
  static Model builtin();
  static Model load(const std::filesystem::path& path);

  std::string description() const;
  // The preset that the model file names.
  Parameters parameters() const;

 private:
  friend class Tracker;
  explicit Model(std::shared_ptr<const weights::ModelFile> file) : file_(std::move(file)) {}

  std::shared_ptr<const weights::ModelFile> file_;
};

struct Device {
  enum class Kind { kAuto, kCpu, kCuda };

  Kind kind = Kind::kAuto;  // kAuto takes the first supported GPU, or else the CPU.
  int index = 0;
};

// One line for the CPU, and one for each GPU or for why there is none.
std::vector<std::string> describe_devices();

struct Options {
  Device device = {};
  int threads = 0;  // The caller's included. 0 takes the cores that the process may use, up to 8.
  int max_targets = 1;
  uint64_t seed = 0;
  bool exact_cpu = false;  // Convolves in float even where 8-bit integers are faster.
  std::optional<Parameters> parameters = {};  // The model's own if empty.
};

// Work that the tracker's own threads do during track(), such as decoding the next frames. It is
// called once with each number below `count`, perhaps concurrently, and must not throw.
struct SideWork {
  int count = 0;
  std::function<void(int)> run;
};

// Follows targets through one video. It allocates everything when it is constructed, except that a
// GPU's frame buffer grows to the largest frame seen. Use it from one thread at a time.
// On a GPU the constructor captures graphs, which fails if another thread synchronises that whole
// GPU.
class Tracker {
 public:
  explicit Tracker(const Model& model, const Options& options = {});
  Tracker(Tracker&&) noexcept;
  Tracker& operator=(Tracker&&) noexcept;
  ~Tracker();

  // Learns a target from its box on this image. Returns its number, the lowest free one.
  int add(const ImageView& image, const Box& box);
  void remove(int target);

  // One result for each target, valid until the next call.
  std::span<const Result> track(const ImageView& image, const SideWork& meanwhile = {});

  std::string device_name() const;
  int threads() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace faf
