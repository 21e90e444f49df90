// Scores as a table for people, and as JSON for programs.
#pragma once

#include <string>

#include "tools/eval/scores.h"

namespace faf::eval {

std::string summary_table(const Scores& scores);
// An array with an object for each tracker, in the order given.
std::string summary_json(const Scores& scores, bool with_overlaps = false);
// One line of JSON with the frames' paths and their true boxes, for another tracker to run on.
std::string clip_json(const std::string& name, const Sequence& sequence, const Truth& truth,
                      std::span<const fs::path> images);

// The trackers, best first by this measure.
std::vector<const TrackerScores*> ranked(const Scores& scores, const Measure& measure);
// A dash if it is unknown.
std::string figure_text(const Figures& figures, const Measure& measure);
// A sentence for each tracker after the first.
std::vector<std::string> difference_texts(const Scores& scores);
// The lowest and highest of a tracker's runs. Empty for one run.
std::string spread_text(const TrackerScores& tracker, const Measure& measure);

}  // namespace faf::eval
