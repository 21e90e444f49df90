#include "tests/cases/rig.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace faf::cases {
namespace {

template <class T, class Convert>
void* upload_as(runtime::Backend& backend, const std::vector<Values>& targets,
                const Convert& convert) {
  std::vector<T> converted;
  for (const Values& values : targets) {
    for (const double value : values) converted.push_back(convert(value));
  }
  return backend.upload(converted);
}

template <class T>
std::vector<T> download(runtime::Backend& backend, const T* from, int count) {
  std::vector<T> values(count);
  backend.download(values.data(), from, count);
  return values;
}

Values read_floats(runtime::Backend& backend, const void* from, int count, bool halves) {
  Values values;
  if (halves) {
    for (const ops::Half half : download(backend, static_cast<const ops::Half*>(from), count))
      values.push_back(to_float(half));
  } else {
    for (const float value : download(backend, static_cast<const float*>(from), count))
      values.push_back(value);
  }
  return values;
}

}  // namespace

Array Array::part(Type as, int first, int length) const {
  Array some = {static_cast<float*>(data) + first, as, length, {}, {}, pitch};
  for (const Values& values : start) {
    Values& kept = some.start.emplace_back(&values[first], &values[first] + length);
    for (double& value : kept)
      value = as == kInt ? std::bit_cast<int>(static_cast<float>(value)) : value;
  }
  return some;
}

Values read_map(runtime::Backend& backend, const ops::Map& map) {
  return read_floats(backend, map.data, map.elements(), backend.element_bytes() == 2);
}

double relative_error(const Values& actual, const Values& expected) {
  if (actual.size() != expected.size()) return NAN;
  double error = 0;
  double largest = 1e-30;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i]) && std::isnan(expected[i])) continue;  // A planted NaN, left alone.
    if (std::isnan(actual[i] - expected[i])) return NAN;
    error = std::max(error, std::abs(actual[i] - expected[i]));
    largest = std::max(largest, std::abs(expected[i]));
  }
  return error / largest;
}

Rig::Rig(runtime::Backend& backend, const Case& a_case, bool gated)
    : backend(backend),
      batch{a_case.timed ? 1 : a_case.untimed_targets},
      name_(a_case.name),
      pool_(backend) {
  if (gated && !a_case.timed) {
    std::vector<int> gates(batch.size, 1);
    for (int target = 1; target < batch.size; target += 3) gates[target] = 0;
    batch.gate = ops::packed(backend.upload(gates), 1);
  }
  a_case.build(*this);
}

double Rig::draw(double low, double high) {
  return to_float(ops::to_half(static_cast<float>(low + (high - low) * random_.uniform())));
}

Values Rig::draw_values(int count, double low, double high) {
  Values values(count);
  std::ranges::generate(values, [&] { return draw(low, high); });
  return values;
}

const float* Rig::upload(const Values& values) {
  return backend.upload(std::vector<float>(values.begin(), values.end()));
}

Array Rig::array(Array::Type type, int count, const Fill& fill) {
  Array array = {nullptr, type, count, std::vector(batch.size, Values(count)), {}, count};
  for (int target = 0; target < batch.size; ++target) {
    for (int i = 0; i < count; ++i) array.start[target][i] = static_cast<float>(fill(target, i));
  }
  if (type == Array::kHalf) {
    array.data = upload_as<ops::Half>(backend, array.start,
                                      [](double v) { return ops::to_half(static_cast<float>(v)); });
  } else if (type == Array::kFloat) {
    array.data =
        upload_as<float>(backend, array.start, [](double v) { return static_cast<float>(v); });
  } else {
    array.data = upload_as<int>(backend, array.start, [](double v) { return static_cast<int>(v); });
  }
  return array;
}

Array Rig::map(int height, int width, int channels, const Fill& fill) {
  if (channels == 0) return {};
  Array result = array(backend.element_bytes() == 2 ? Array::kHalf : Array::kFloat,
                       height * width * channels, fill);
  result.map = {result.data, height, width, channels};
  return result;
}

void Rig::expect(const std::string& what, const Array& array, double tolerance,
                 const std::function<Values(int)>& expected) {
  expectations_.push_back({what, array, tolerance, expected});
}

Values Rig::read(const Array& array, int target) const {
  if (array.type != Array::kInt)
    return read_floats(backend, array.as<std::byte>()[target], array.count,
                       array.type == Array::kHalf);
  const std::vector<int> values = download(backend, array.as<int>()[target], array.count);
  return {values.begin(), values.end()};
}

void run_once(runtime::Backend& backend, const runtime::Plan& plan) {
  const runtime::Program program = backend.compile(plan);
  program();
  backend.wait();
}

std::string Rig::run_and_check(double least_tolerance) {
  if (expectations_.empty()) return "the case expects nothing";
  run_once(backend, plan);
  // The inputs are the same on every device, and some references are slow.
  static std::map<std::string, Values> known;
  for (const Expectation& expectation : expectations_) {
    for (int target = 0; target < batch.size; ++target) {
      const std::string label =
          name_ + ", " + expectation.what + ", target " + std::to_string(target);
      if (open(target) && !known.contains(label)) known[label] = expectation.expected(target);
      const Values& expected = open(target) ? known[label] : expectation.array.start[target];
      const double error = relative_error(read(expectation.array, target), expected);
      if (!(error <= (open(target) ? std::max(expectation.tolerance, least_tolerance) : 0)))
        return label + ": relative error " + std::to_string(error);
    }
  }
  return {};
}

double Rig::largest_tolerance() const {
  return std::ranges::max(expectations_, {}, &Expectation::tolerance).tolerance;
}

std::vector<Values> Rig::outputs() const {
  std::vector<Values> all;
  for (const Expectation& expectation : expectations_) {
    for (int target = 0; target < batch.size; ++target) {
      if (open(target)) all.push_back(read(expectation.array, target));
    }
  }
  return all;
}

}  // namespace faf::cases
