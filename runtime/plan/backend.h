// A device: it owns memory and runs plans. Its work happens in the order of the calls, but perhaps
// after they return; wait() and download() wait for it.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "runtime/plan/plan.h"

namespace faf::runtime {

inline constexpr int kAlignment = 64;  // Of device memory, in bytes.

// Runs a plan without allocating. It must not outlive its back end.
using Program = std::function<void()>;

// A caller's frame.
struct Image {
  ops::Frame frame;
  bool on_gpu = false;
  void* stream = nullptr;  // The work on this CUDA stream so far makes the pixels.
};

// The part of one of the images that a target is about to read. Empty for a free slot.
struct SearchRegion {
  int image = 0;
  ops::Region pixels = {};
};

// Starts the upload of a whole frame, from any one thread. The copy lasts until the next call.
class Preloader {
 public:
  Preloader() = default;
  Preloader(const Preloader&) = delete;
  Preloader& operator=(const Preloader&) = delete;
  virtual ~Preloader() = default;

  virtual Image upload(const ops::Frame& frame) = 0;
};

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  // Of an element of an ops::Map.
  virtual size_t element_bytes() const = 0;
  // How many crops it takes to keep the device busy.
  virtual int efficient_batch() const = 0;

  // Zeroed, aligned, and freed with the back end.
  virtual std::byte* allocate_bytes(size_t bytes) = 0;
  // The same, but the host may read and write it while the device is idle.
  virtual std::byte* allocate_visible_bytes(size_t bytes) = 0;
  // In any direction. Host memory must stay as it is until the next wait.
  virtual void copy_bytes(void* to, const void* from, size_t bytes) = 0;
  virtual void wait() = 0;
  // Fills in a frame that the device can read for each region, valid until the next call.
  virtual void make_readable(std::span<const Image> images, std::span<const SearchRegion> regions,
                             std::span<ops::Frame> frames) = 0;
  // Null if the device reads host memory.
  virtual std::unique_ptr<Preloader> make_preloader() = 0;

  virtual const void* pack(const ops::ConvWeights& weights) = 0;
  // Weights, which the back ends of one model may share. `make` returns one new block of them.
  virtual const void* load_weights(const std::string& /*name*/,
                                   const std::function<const void*()>& make) {
    return make();
  }
  virtual Program compile(const Plan& plan) = 0;

  // A device with lanes takes each target through a whole plan in one of them, so that the work
  // memory stays in cache and does not grow with the batch. Without, each op serves all at once.
  virtual int lanes() const { return 0; }
  // The plans differ only in their work memory. The batch covers every target that they serve.
  virtual Program compile_lanes(std::vector<Plan> plans, const ops::Batch& /*batch*/) {
    return compile(plans.front());
  }

  template <class T>
  T* allocate(size_t count) {
    return reinterpret_cast<T*>(allocate_bytes(count * sizeof(T)));
  }

  template <class T>
  ops::PerTarget<T> allocate_each(int targets, size_t count = 1) {
    return ops::packed(allocate<T>(targets * count), count);
  }

  template <class T>
  void copy(T* to, const T* from, size_t count = 1) {
    copy_bytes(to, from, count * sizeof(T));
  }

  template <class T>
  void download(T* to, const T* from, size_t count = 1) {
    copy(to, from, count);
    wait();
  }

  // A new device copy of the values.
  template <class T>
  T* upload(const std::vector<T>& values) {
    T* const copied = allocate<T>(values.size());
    copy(copied, values.data(), values.size());
    wait();
    return copied;
  }
};

}  // namespace faf::runtime
