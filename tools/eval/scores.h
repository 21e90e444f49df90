// Scores trackers' results on the same sequences.
#pragma once

#include "tools/eval/dataset.h"
#include "tools/eval/difference.h"
#include "tools/eval/measures.h"
#include "tools/eval/results.h"

namespace faf::eval {

struct TrackerScores {
  Results results;
  Figures overall = {};
  std::vector<Figures> by_run = {}, by_sequence = {};
  std::vector<std::vector<Tally>> tallies = {};  // By sequence, then by run.
  std::optional<Difference> from_first = {};  // In the paired measure. The first tracker has none.
};

struct Scores {
  Dataset dataset;
  Rules rules;
  std::vector<TrackerScores> trackers;
};

// Leaves out the sequences that any run lacks, with a note.
void keep_common_sequences(Dataset& dataset, std::span<const Results> all);

// Throws for a missing file, and for one with too few or too many rows.
Scores score(const Dataset& dataset, std::span<const Results> all, bool drop_absent = false);

}  // namespace faf::eval
