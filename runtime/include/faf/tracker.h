// The faftrack library. Bad arguments throw std::invalid_argument; a bad model file, a bad state
// or a device failure throws std::runtime_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "faf/parameters.h"
#include "faf/state.h"

namespace faf {

namespace weights {
class ModelFile;
}
namespace runtime {
class Preloader;
}

inline constexpr const char* kVersion = "0.1.0";
inline constexpr int kMaxImageSide = 16384;
inline constexpr int kMaxDefaultThreads = 8;  // One target's layers have too few tasks for more.
inline constexpr int kMaxTargets = 1024;      // In one tracker.

// Top-left corner and size, in pixels.
struct Box {
  float x, y, w, h;
};

// NV12 is limited-range YUV with even sides of 4 or more. kNv12 has BT.601's colours, as OpenCV
// assumes.
enum class PixelFormat { kRgb, kBgr, kRgba, kGrey, kNv12, kNv12Bt709, kBgra };

// Borrowed 8-bit pixels, from 2 to kMaxImageSide a side.
struct ImageView {
  const uint8_t* pixels;
  int width, height;
  PixelFormat format = PixelFormat::kRgb;
  size_t row_bytes = 0;             // 0 means that the rows have no padding.
  const uint8_t* chroma = nullptr;  // NV12's second plane, if it does not follow the first.
  // The pixels are in the memory of the tracker's GPU. They are read in place, once the work so far
  // on `cuda_stream` (a cudaStream_t) is done, and are free again when the call returns. Both must
  // be of the GPU's primary context, which is the one that the CUDA runtime uses.
  bool on_gpu = false;
  void* cuda_stream = nullptr;
};

// kUncertain: a rival is nearly as good, the target is not confirmed since a loss, or the score is
// under a half. kLost: the box is only a guess, nothing is learned, and the frame is searched.
enum class Status { kTracked, kUncertain, kLost };
// "tracked", "uncertain" or "lost".
const char* to_string(Status status);

struct Result {
  int target;
  Box box;
  float score;  // The chance that the box overlaps the target by half.
  Status status;
};

// Immutable and cheap to copy. Any number of trackers may share it.
class Model {
 public:
  static Model builtin();
  // The light one: less accurate, but faster, and it starts at once.
  static Model builtin_histogram();
  static Model load(const std::filesystem::path& path);
  // "faf" and "histogram" are the built-in models. Anything else is a path.
  static Model named(const std::string& name);
  static std::vector<std::string> builtin_names();

  // The built-in model, of this release or an earlier one, that the state was saved with, if any.
  static std::optional<Model> builtin_of(const State& state);
  // This model or, if it is built in, the earlier release's that the state was saved with.
  Model resuming(const State& state) const;

  std::string description() const;
  // The preset that the model file names.
  Parameters parameters() const;
  // A hash of the architecture and the weights, which ties a saved state to its model.
  const std::string& fingerprint() const;

 private:
  friend class Tracker;
  struct Content;
  explicit Model(weights::ModelFile file);

  std::shared_ptr<const Content> content_;
};

struct Device {
  enum class Kind { kAuto, kCpu, kCuda };

  Kind kind = Kind::kAuto;  // kAuto takes the first supported GPU, or else the CPU.
  int index = 0;

  // From "auto", "cpu", "cuda" or "cuda:N".
  static Device parse(std::string_view text);
};

// One line for the CPU, and one for each GPU or for why there is none.
std::vector<std::string> describe_devices();

// The cores that the process may keep busy, by its affinity mask and any CPU quota.
int usable_cores();
// The values of Device::index at which a tracker can run on a GPU.
std::vector<int> usable_gpus();

// Unless Options::exact_cpu is set.
bool cpu_uses_int8();

enum class CpuInstructions { kBest, kAvx2WithVnni, kAvx2 };

// Makes an x86 processor behave like a lesser one, for timing. Call it while no tracker exists.
void limit_cpu(CpuInstructions most);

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

// Follows targets through one video or several. It allocates everything when it is constructed,
// but for more room, saved states and a GPU's upload buffer. Use it from one thread at a time.
// On a GPU the constructor captures graphs, which fails if another thread synchronises that whole
// GPU. The first one for a card also checks it against the CPU and times its tiles.
class Tracker {
 public:
  explicit Tracker(const Model& model, const Options& options = {});
  Tracker(Tracker&&) noexcept;
  Tracker& operator=(Tracker&&) noexcept;
  ~Tracker();

  // Learns a target from its box on this image. Returns its number, the lowest free one.
  // `video` is the place of its frames in what track_videos() gets.
  int add(const ImageView& image, const Box& box, int video = 0);
  // Forgets all about the target and learns it anew, exactly as add() does in a new tracker.
  void restart(int target, const ImageView& image, const Box& box);
  // Says where the target really is on the frame just tracked. It keeps what it has learned, is no
  // longer lost, and is next searched for around this box.
  void correct(int target, const ImageView& image, const Box& box);
  void remove(int target);
  // The numbers in use, in order.
  std::vector<int> targets() const;
  // Raises max_targets to at least this, and keeps every target and its number. It costs as much
  // as a new tracker, so the room at least doubles. Make any FrameSlot anew afterwards.
  void reserve(int targets);

  // One result for each target, by number, valid until the next call.
  std::span<const Result> track(const ImageView& image, const SideWork& meanwhile = {});
  // The same for the next frame of each video, in one batch. A video without targets is ignored.
  std::span<const Result> track_videos(std::span<const ImageView> images,
                                       const SideWork& meanwhile = {});

  // All that these targets know, and a note of the caller's own, of up to 1 MB.
  State save(std::span<const int> targets, std::string_view note = {}) const;
  State save(int target) const;
  // Adds all of a state's targets or none, and returns their numbers in the order of saving. The
  // state must be of this model, and agree on the parameters that docs/state.md lists.
  std::vector<int> restore(const State& state, int video = 0);

  std::string device_name() const;
  int threads() const;

 private:
  friend class FrameSlot;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// Takes a frame to a tracker's device ahead of its turn. Slots may be filled on any threads, while
// the tracker works. Without one, track() uploads the part of the frame that it needs.
class FrameSlot {
 public:
  explicit FrameSlot(const Tracker& tracker);
  FrameSlot(FrameSlot&&) noexcept;
  FrameSlot& operator=(FrameSlot&&) noexcept;
  ~FrameSlot();

  // The view to track, valid until the next call. For a CPU it is the image itself.
  ImageView fill(const ImageView& image);

 private:
  std::unique_ptr<runtime::Preloader> preloader_;
};

}  // namespace faf
