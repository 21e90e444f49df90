// Scores many starts from their files alone, whichever tracker wrote them.
#pragma once

#include "tools/eval/measures.h"
#include "tools/eval/results.h"

namespace faf::eval {

// Scores the rows on labelled frames, of which the first is the start.
Tally tally_labelled(TrialRows trial, const Truth& truth);

// A file that a run lacks: of a start that another run has, or that its own spacing calls for.
std::optional<fs::path> missing_trial(const Sequence& sequence, const Truth& truth,
                                      std::span<const Run> runs);

// A tally for each run. Throws if a trial is missing, or if two cover other frames.
std::vector<Tally> tally_trials(const Sequence& sequence, std::span<const Run> runs);

}  // namespace faf::eval
