// Sets up one case on one device: seeded inputs, a plan, and what the references expect of it.
// The tests and the benchmarks run the same cases.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/nets/layers.h"
#include "tests/reference/reference.h"

namespace faf::cases {

using reference::Grid;
using reference::Values;

// An array for each target on the device, with what it held at the start.
struct Array {
  enum Type { kFloat, kHalf, kInt };

  void* data = nullptr;
  Type type = kFloat;
  int count = 0;
  std::vector<Values> start;
  ops::Map map = {};
  int pitch = 0;  // From one target's array to the next.

  // T may be a struct of 4-byte fields, such as a box.
  template <class T>
  ops::PerTarget<T> as() const {
    return {static_cast<T*>(data), static_cast<std::ptrdiff_t>(pitch) * (type == kHalf ? 2 : 4)};
  }
  // Some of a float array's elements, read as floats or as ints.
  Array part(Type as, int first, int length) const;
  Grid grid(int target) const {
    return map ? Grid{map.height, map.width, map.channels, start[target]} : Grid{};
  }
};

// Errors are measured against the largest expected value.
inline constexpr double kFloatTolerance = 2e-5;
inline constexpr double kHalfTolerance = 1.5e-3;

class Rig;

struct Case {
  std::string name;
  std::function<void(Rig&)> build;
  bool timed = false;  // It has the tracker's own sizes, and one target.
  int untimed_targets = 3;
};

class Rig {
 public:
  using Fill = std::function<double(int target, int index)>;

  // If `gated`, the middle one of every three targets is closed.
  Rig(runtime::Backend& backend, const Case& a_case, bool gated = true);

  // Random values that a half holds exactly, so that every device starts from the same numbers.
  double draw(double low, double high);
  Fill uniform(double low, double high) {
    return [=, this](int, int) { return draw(low, high); };
  }
  // For an output.
  static double stale(int /*target*/, int /*index*/) { return 7; }

  Array array(Array::Type type, int count, const Fill& fill = stale);
  Array map(int height, int width, int channels, const Fill& fill = stale);
  Values draw_values(int count, double low, double high);
  const float* upload(const Values& values);

  // Closed targets must keep what they started with.
  void expect(const std::string& what, const Array& array, double tolerance,
              const std::function<Values(int target)>& expected);
  double map_tolerance() const {
    return backend.element_bytes() == 2 ? kHalfTolerance : kFloatTolerance;
  }

  double largest_tolerance() const;

  // Runs the plan once. Returns what is wrong, or nothing.
  std::string run_and_check(double least_tolerance = 0);
  // What the open targets' outputs hold now.
  std::vector<Values> outputs() const;

  runtime::Builder builder() { return {plan, backend, pool_, batch}; }

  runtime::Backend& backend;
  ops::Batch batch;
  runtime::Plan plan;
  double flops = 0;
  double bytes = 0;

 private:
  struct Expectation {
    std::string what;
    Array array;
    double tolerance;
    std::function<Values(int)> expected;
  };

  bool open(int target) const { return !batch.gate || target % 3 != 1; }
  Values read(const Array& array, int target) const;

  std::string name_;
  runtime::MapPool pool_;
  ops::Random random_ = {2027};
  std::vector<Expectation> expectations_;
};

void run_once(runtime::Backend& backend, const runtime::Plan& plan);

// NaN if any value is.
double relative_error(const Values& actual, const Values& expected);

Values read_map(runtime::Backend& backend, const ops::Map& map);

}  // namespace faf::cases
