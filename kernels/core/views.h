// What ops are made of: views of device memory that they do not own.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "kernels/core/format.h"
#include "kernels/core/host_device.h"

namespace faf::ops {

namespace cpu {
class Context;
}
namespace cuda {
class Context;
}

// One T, or one array of T, for each target. A stride of 0 shares it between all of them.
template <class T>
struct PerTarget {
  T* first = nullptr;
  std::ptrdiff_t stride_bytes = 0;

  FAF_HD T* operator[](int target) const {
    using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
    return reinterpret_cast<T*>(reinterpret_cast<Byte*>(first) + target * stride_bytes);
  }
  FAF_HD explicit operator bool() const { return first != nullptr; }

  template <class Const>
  requires std::is_same_v<Const, const T>
  operator PerTarget<Const>() const { return {first, stride_bytes}; }

  PerTarget operator+(std::ptrdiff_t elements) const { return {first + elements, stride_bytes}; }

  template <class Member, class Owner>
  PerTarget<Member> field(Member Owner::*member) const {
    return {&(first->*member), stride_bytes};
  }
};

// Arrays of `count` elements that follow each other without gaps.
template <class T>
PerTarget<T> packed(T* first, size_t count) {
  return {first, static_cast<std::ptrdiff_t>(count * sizeof(T))};
}

// The targets that an op serves. The gate lives on the device, so one fixed plan can do different
// work for each target without asking the host. A closed target's outputs are left as they are.
struct Batch {
  int size = 1;
  PerTarget<const int> gate = {};

  FAF_HD bool open(int target) const { return !gate || *gate[target] != 0; }
};

// A feature map for each target, as [target][y][x][channel]. Its elements are float on the CPU and
// Half on CUDA.
struct Map {
  void* data = nullptr;
  int height = 0;
  int width = 0;
  int channels = 0;
  bool shared = false;  // On the CPU, targets that take turns use the same map.

  FAF_HD int elements() const { return height * width * channels; }
  FAF_HD explicit operator bool() const { return data != nullptr; }

  template <class T>
  FAF_HD T* of(int target) const {
    if constexpr (std::is_same_v<T, float>) target = shared ? 0 : target;
    return static_cast<T*>(data) + static_cast<std::ptrdiff_t>(target) * elements();
  }
};

// Row lengths are multiples of this, so that no vector loop needs a tail.
inline constexpr int kRowMultiple = 16;

FAF_HD constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }

// For an op's contract. These throw std::invalid_argument, and allocate only then.
template <class... Values>
void require(bool holds, const char* op, fmt::format_string<const Values&...> rule,
             const Values&... values) {
  if (!holds) throw std::invalid_argument(faf::format("{}: {}", op, faf::format(rule, values...)));
}

inline void require_multiple(const char* op, const char* what, int value,
                             int multiple = kRowMultiple) {
  require(value % multiple == 0, op, "{} must be a multiple of {}, not {}", what, multiple, value);
}

inline void require_range(const char* op, const char* what, int value, int low, int high) {
  require(value >= low && value <= high, op, "{} must be from {} to {}, not {}", what, low, high,
          value);
}

inline void require_shape(const char* op, const char* what, const Map& map, int height, int width,
                          int channels) {
  require(map.height == height && map.width == width && map.channels == channels, op,
          "{} must be {} x {} x {}, not {} x {} x {}", what, height, width, channels, map.height,
          map.width, map.channels);
}

}  // namespace faf::ops
