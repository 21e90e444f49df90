// Key frames: the boxes that a person gave, and the stretches that they cut a video into.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "faf/tracker.h"

namespace faf::keys {

struct Target {
  std::string label = {};  // May be empty.
  // By frame. One without a box says that the target is gone, until its next key.
  std::map<size_t, std::optional<Box>> keys = {};
};

// By the targets' numbers, which need not be consecutive.
using Keys = std::map<int, Target>;

inline constexpr int kMaxTargetNumber = 99'999;

// As the writers take them: by the targets' numbers, or none if no target has one.
std::vector<std::string> labels_by_number(const Keys& keys);

// From a key up to the frame before the next. For one input and tracker, its boxes depend on these
// values alone.
struct Stretch {
  size_t first;
  Box first_box;
  std::optional<size_t> end = {};   // The next key's frame. Without one it runs to the input's end.
  std::optional<Box> end_box = {};  // Without one it is tracked forwards only.

  auto values() const {
    const Box other = end_box.value_or(Box{});
    return std::tuple(first, end, first_box.x, first_box.y, first_box.w, first_box.h, other.x,
                      other.y, other.w, other.h);
  }
  bool operator==(const Stretch& other) const { return values() == other.values(); }
  bool operator<(const Stretch& other) const { return values() < other.values(); }
};

// One for each key with a box, in order. On frames outside them the target is absent.
std::vector<Stretch> stretches_of(const Target& target);

// A result for each frame of a stretch, starting with its key. Their `target` is 0.
using Filled = std::vector<Result>;

inline Result key_result(const Box& box) { return {0, box, 1, Status::kTracked}; }

}  // namespace faf::keys
