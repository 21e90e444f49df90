// Scores many starts from their files alone, whichever tracker wrote them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tools/eval/measures.h"
#include "tools/eval/results.h"

namespace faf::eval {

// Whether the results are trials. Throws if only some are.
bool are_trials(std::span<const Results> all);

// A file that a run lacks: of a start that another run has, or that its own spacing calls for.
std::optional<fs::path> missing_trial(const Sequence& sequence, std::span<const Results> all);

// A tally for each tracker and run. Throws if a trial is missing, or if two cover other frames.
std::vector<std::vector<Tally>> tally_trials(const Sequence& sequence,
                                             std::span<const Results> all);

}  // namespace faf::eval
