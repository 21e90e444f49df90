// Each benchmark's measures, by its own rules. docs/evaluation.md states them.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "tools/eval/annotations.h"
#include "tools/eval/frame_counts.h"
#include "tools/eval/sequence.h"

namespace faf::eval {

struct Rules {
  Protocol protocol;
  LengthRange lengths = {};  // For the expected average overlap.
  bool drop_absent = false;  // Leaves out the frames without a target.

  bool needs_frame_size() const {
    return protocol == Protocol::kGot10k || protocol == Protocol::kResets;
  }
  // Otherwise every sequence has the same weight.
  bool weighs_by_frames() const {
    return protocol == Protocol::kGot10k || protocol == Protocol::kResets;
  }
};

// Values at even steps from 0.
struct Curve {
  double step = 1;
  std::vector<double> values = {};
};

// From a start to a failure, or to the end of the sequence.
struct Segment {
  std::vector<double> overlaps;  // Of the frames after the start.
  bool failed = false;
};

// One run over one sequence. The curves count frames.
struct Tally {
  Curve success, precision, normalised;
  double frames = 0;
  double overlap_sum = 0;
  std::vector<double> overlaps = {};  // Of every row, counted or not.
  std::vector<Segment> segments = {};
  FrameCounts counts = {};
};

// There are as many rows as the truth has.
Tally tally(std::vector<ResultRow> rows, const Truth& truth, Size frame, const Rules& rules);
// A sequence's trials as one run, in whose curves each trial counts as one frame.
Tally join_trials(std::span<const Tally> trials);

struct Figures {
  std::map<std::string, double> values;  // NaN where the frames are too few to tell.
  std::map<std::string, Curve> curves;
};

// There are `runs` tallies of each sequence.
Figures combine(std::span<const Tally* const> tallies, const Rules& rules, size_t runs = 1);

struct Measure {
  const char* key;
  const char* label;
  bool lower_is_better = false;
  int decimals = 3;
};
// The three that papers report, the one that ranks trackers first, and then the frame counts'.
std::vector<Measure> reported_measures(Protocol protocol);
// The first of them that is a mean over sequences, which EAO is not.
Measure paired_measure(Protocol protocol);

}  // namespace faf::eval
