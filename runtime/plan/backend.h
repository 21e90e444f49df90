// A device: it owns memory and runs plans. Its work happens in the order of the calls, but perhaps
// after they return; wait() and download() wait for it.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "runtime/plan/plan.h"

namespace faf::runtime {

// Runs a plan without allocating. It must not outlive its back end.
using Program = std::function<void()>;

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

  // Zeroed, aligned to 64 bytes, and freed with the back end.
  virtual std::byte* allocate_bytes(size_t bytes) = 0;
  // In any direction. Host memory must stay as it is until the next wait.
  virtual void copy_bytes(void* to, const void* from, size_t bytes) = 0;
  virtual void wait() = 0;
  // Where the device can read these host bytes, until the next call.
  virtual const uint8_t* reach(std::span<const uint8_t> pixels) = 0;

  virtual const void* pack(const ops::ConvWeights& weights) = 0;
  virtual Program compile(const Plan& plan) = 0;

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
