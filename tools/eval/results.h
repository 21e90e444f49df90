// Finds a tracker's result files, in any toolkit's layout.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "tools/eval/dataset.h"

namespace faf::eval {

struct Run {
  fs::path folder;
  std::string number;                     // Such as "001", if the files are NAME/NAME_001.txt.
  std::map<std::string, fs::path> files;  // By the sequence's name.

  // Of many starts, instead: the files NAME/START.jsonl, by name and start.
  std::map<std::string, std::map<size_t, fs::path>> trials = {};
  size_t spacing = 0;  // The N of which their starts are multiples, but for those on keys.
};

struct Results {
  std::string name;
  fs::path path;
  std::vector<Run> runs;
};

// Throws if there are none, or those of several trackers. A lone sequence's may be one file.
Results find_results(const fs::path& path, const Dataset& dataset);

// Those that share a name are called by their paths.
void name_apart(std::span<Results> all);

}  // namespace faf::eval
