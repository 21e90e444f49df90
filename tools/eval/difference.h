// Whether one tracker is better than another, or only luckier in these sequences.
#pragma once

#include <span>

namespace faf::eval {

// Two trackers' difference in a measure, on one sequence.
struct PairedSample {
  double difference;
  double weight;  // The sequence's, in the overall figure.
};

struct Difference {
  double mean;
  double low, high;  // The 95% percentile bootstrap interval. NaN for fewer than two sequences.
};

// The same samples always give the same interval.
Difference bootstrap(std::span<const PairedSample> samples);

}  // namespace faf::eval
