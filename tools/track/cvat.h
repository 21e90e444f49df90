// "CVAT for video 1.1". It groups boxes by target, so all of it is written at the end.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "tools/track/results.h"

namespace faf::track {

class CvatDocument {
 public:
  // For a task that has one frame in `step`. CVAT refuses a box on any other.
  explicit CvatDocument(size_t step) : step_(step) {}

  void add(const Moment& moment, std::span<const Result> results);
  // In pieces. `total` is the input's count of frames, or 0 if that is unknown.
  void write(const Labels& labels, size_t total, const std::function<void(std::string_view)>& out);

 private:
  struct Keyframe {
    size_t frame;
    Result result;
    bool given;  // By a person.

    bool is_outside() const { return result.status == Status::kLost; }
    std::string element() const;
  };

  std::map<int, std::deque<Keyframe>> tracks_;
  size_t step_;
  Moment furthest_ = {0};
};

}  // namespace faf::track
