// Finds the sequences below a folder, and tells from each one's files whose layout it has.
#pragma once

#include <vector>

#include "tools/eval/sequence.h"

namespace faf::eval {

struct Findings {
  std::vector<Sequence> sequences;  // With the plain layout where nothing marks a benchmark.
  std::vector<fs::path> strays;     // Folders and videos without truth, and packed archives.
};

// If there are no sequences with frames, the folder's text files are taken as truth.
Findings find_sequences(const fs::path& root);

}  // namespace faf::eval
