#pragma once

#include <doctest/doctest.h>

#include "tests/library/film.h"

namespace faf::film {

inline std::vector<Model> both_models() { return {Model::builtin(), Model::builtin_histogram()}; }

inline Options light_options(const Model& model, int max_targets = 1) {
  return {.device = {Device::Kind::kCpu},
          .threads = 1,
          .max_targets = max_targets,
          .parameters = light(model)};
}

// It has followed the first thing up to before frame `end`.
inline Tracker started(const Model& model, int end = 1, int max_targets = 1) {
  Tracker tracker(model, light_options(model, max_targets));
  tracker.add(Frame(0).view(), truth(0));
  follow(tracker, 1, end);
  return tracker;
}

inline bool same(const State& a, const State& b) {
  return std::ranges::equal(a.bytes(), b.bytes());
}

}  // namespace faf::film
