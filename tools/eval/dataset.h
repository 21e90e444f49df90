// A data set as it was downloaded: which benchmark it is, and its sequences.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/eval/sequence.h"

namespace faf::eval {

struct Choice {
  std::optional<Benchmark> benchmark;  // Recognised from the layout if empty.
  std::string subset;
  std::vector<std::string> names;  // All if empty.
};

struct Dataset {
  Benchmark benchmark;
  std::string subset;
  std::vector<Sequence> sequences;  // Sorted by name. Broken ones are among them.
  std::vector<std::string> notes;   // What else the folder holds.

  std::string title() const { return eval::title(benchmark, subset); }
  // With the number of sequences, and the whole benchmark's if that differs.
  std::string description() const;
};

Dataset open_dataset(const fs::path& root, const Choice& choice);

// The same for every toolkit's spelling of a name: Jogging-1, jogging_1, Jogging.1, uav_car1.
std::string name_key(const std::string& name);

}  // namespace faf::eval
