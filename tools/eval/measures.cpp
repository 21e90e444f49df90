#include "tools/eval/measures.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tools/eval/overlap.h"

namespace faf::eval {
namespace {

using io::Region;

// Accuracy leaves out these frames after a start, whose overlap owes too much to the truth.
constexpr size_t kBurnIn = 9;

struct Errors {
  double overlap, distance, normalised;
};
constexpr Errors kMiss = {0, HUGE_VAL, HUGE_VAL};
// OTB's toolkit set this rule for frames without a true box, and the others keep it.
constexpr Errors kUnlabelled = {0, 0, 0};

Errors errors_between(const Region& box, const Region& truth) {
  const double across = (box.x + (box.w - 1) / 2) - (truth.x + (truth.w - 1) / 2);
  const double down = (box.y + (box.h - 1) / 2) - (truth.y + (truth.h - 1) / 2);
  const auto length = [](double x, double y) { return std::sqrt(x * x + y * y); };
  return {overlap(box, truth), length(across, down), length(across / truth.w, down / truth.h)};
}

Region rounded(const Region& r) {
  return {std::rint(r.x), std::rint(r.y), std::rint(r.w), std::rint(r.h)};
}

// GOT-10k's way: a box over the left or top edge is moved in, not cut.
Region moved_inside(const Region& r, Size frame) {
  const double x = std::clamp<double>(r.x, 0, frame.width);
  const double y = std::clamp<double>(r.y, 0, frame.height);
  return {x, y, std::min(r.w, frame.width - x), std::min(r.h, frame.height - y)};
}

Errors errors_of(const ResultRow& row, const Region& truth, bool hidden, Size frame,
                 Protocol protocol) {
  const Region& box = row.region;
  switch (protocol) {
    case Protocol::kGot10k:
      return errors_between(moved_inside(box, frame), moved_inside(truth, frame));
    case Protocol::kTrackingNet:
      return errors_between(rounded(box), rounded(truth));
    case Protocol::kLasot:
      if (hidden) return kMiss;
      if (!(truth.x > 0 && truth.y > 0)) return kUnlabelled;
      break;
    default:
      break;
  }
  if (!truth.has_area()) return kUnlabelled;
  if (row.mark == ResultRow::Mark::kSkipped || row.mark == ResultRow::Mark::kFailure) return kMiss;
  Errors errors = errors_between(box, truth);
  if (protocol == Protocol::kResets) errors.overlap = pixel_overlap(box, truth, frame);
  return errors;
}

Tally empty_tally(Protocol protocol) {
  const auto curve = [](double end, int steps) {
    return Curve{end / steps, std::vector<double>(steps + 1)};
  };
  const int distances = protocol == Protocol::kTrackingNet ? 20 : 50;
  return {curve(1, protocol == Protocol::kGot10k ? 100 : 20), curve(50, distances),
          curve(0.5, distances)};
}

void count(Curve& curve, double value, const auto& passes) {
  for (size_t i = 0; i < curve.values.size(); ++i) {
    if (passes(value, static_cast<double>(i) * curve.step)) ++curve.values[i];
  }
}

void add_frame(Tally& sums, const Errors& errors, Protocol protocol) {
  if (protocol == Protocol::kTrackingNet) {
    count(sums.success, errors.overlap, std::greater_equal());
  } else {
    count(sums.success, errors.overlap, std::greater());
  }
  count(sums.precision, errors.distance, std::less_equal());
  count(sums.normalised, errors.normalised, std::less_equal());
  sums.overlap_sum += errors.overlap;
  ++sums.frames;
}

void extend(std::vector<Segment>& segments, ResultRow::Mark mark, double overlap) {
  if (mark == ResultRow::Mark::kStart) return segments.push_back({});
  if (segments.back().failed) return;
  if (mark == ResultRow::Mark::kFailure) {
    segments.back().failed = true;
  } else {
    segments.back().overlaps.push_back(overlap);
  }
}

double sum(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}
double mean(std::span<const double> values) {
  return sum(values) / static_cast<double>(values.size());
}

double trapezoid(const Curve& curve) {
  const std::vector<double>& y = curve.values;
  return (sum(y) - (y.front() + y.back()) / 2) / static_cast<double>(y.size() - 1);
}

void add_scaled(Tally& sums, const Tally& one, double weight, double total) {
  for (const auto curve : {&Tally::success, &Tally::precision, &Tally::normalised}) {
    for (size_t i = 0; i < (sums.*curve).values.size(); ++i)
      (sums.*curve).values[i] += (one.*curve).values[i] * weight / total;
  }
  sums.overlap_sum += one.overlap_sum * weight / total;
}

// GOT-10k pools the frames. The others give each sequence the same weight.
Tally average(std::span<const Tally* const> tallies, Protocol protocol) {
  const auto weight = [&](const Tally* one) {
    return protocol == Protocol::kGot10k || one->frames == 0 ? 1 : 1 / one->frames;
  };
  double total = 0;
  for (const Tally* one : tallies) total += weight(one) * one->frames;
  Tally shares = empty_tally(protocol);
  for (const Tally* one : tallies) {
    add_scaled(shares, *one, weight(one), total);
    shares.counts.add(one->counts);
  }
  return shares;
}

double accuracy(const Tally& one) {
  double total = 0;
  size_t frames = 0;
  for (const Segment& segment : one.segments) {
    const auto settled =
        std::span(segment.overlaps).subspan(std::min(kBurnIn, segment.overlaps.size()));
    total += sum(settled);
    frames += settled.size();
  }
  return frames == 0 ? 0 : total / static_cast<double>(frames);
}

// At n, the mean overlap on the n frames after a start, over the segments that fail or last so
// long.
Curve expected_overlaps(std::span<const Tally* const> tallies, size_t most) {
  std::vector<double> totals(most + 1);
  std::vector<double> counts(most + 1);
  size_t longest = 0;
  for (const Tally* one : tallies) {
    for (const auto& [overlaps, failed] : one->segments) {
      longest = std::max(longest, overlaps.size());
      double total = 0;
      for (size_t n = 1; n <= most && (failed || n <= overlaps.size()); ++n) {
        if (n <= overlaps.size()) total += overlaps[n - 1];
        totals[n] += total / static_cast<double>(n);
        ++counts[n];
      }
    }
  }
  Curve curve = {1, {1}};
  for (size_t n = 1; n <= std::min(longest, most); ++n)
    curve.values.push_back(totals[n] / counts[n]);
  return curve;
}

void add_reset_figures(Figures& figures, std::span<const Tally* const> tallies,
                       LengthRange lengths) {
  double frames = 0;
  double accuracies = 0;
  double failures = 0;
  double weighted_failures = 0;
  for (const Tally* one : tallies) {
    const auto failed =
        static_cast<double>(std::ranges::count(one->segments, true, &Segment::failed));
    frames += one->frames;
    accuracies += accuracy(*one) * one->frames;
    failures += failed;
    weighted_failures += failed * one->frames;
  }
  const Curve& curve = figures.curves["expected_overlap"] =
      expected_overlaps(tallies, lengths.high);
  figures.values["eao"] =
      mean(std::span(curve.values).subspan(std::min(lengths.low, curve.values.size())));
  figures.values["accuracy"] = accuracies / frames;
  figures.values["robustness"] = 100 * failures / frames;
  figures.values["failures"] = weighted_failures / frames;
}

}  // namespace

Tally tally(std::vector<ResultRow> rows, const Truth& truth, Size frame, const Rules& rules) {
  const Protocol protocol = rules.protocol;
  Tally sums = empty_tally(protocol);
  rows[0].mark = ResultRow::Mark::kStart;
  for (size_t i = 0; i < rows.size(); ++i) {
    ResultRow& row = rows[i];
    const Region& region = truth.regions[i];
    if (protocol == Protocol::kLasot && i > 0 && !row.region.has_area())
      row.region = rows[i - 1].region;
    if (row.mark == ResultRow::Mark::kStart) row.region = region;
    const Errors errors = errors_of(row, region, truth.hidden[i], frame, protocol);
    sums.overlaps.push_back(errors.overlap);
    if (protocol == Protocol::kResets) extend(sums.segments, row.mark, errors.overlap);
    const bool absent = truth.is_absent(i);
    if (i > 0)
      sums.counts.add(absent ? std::nullopt : std::optional(overlap(row.region, region)),
                      row.status);
    if (protocol == Protocol::kGot10k && (i == 0 || truth.hidden[i])) continue;
    if (protocol == Protocol::kStarts && (i == 0 || absent)) continue;
    if (rules.drop_absent && absent) continue;
    add_frame(sums, errors, protocol);
  }
  return sums;
}

Tally join_trials(std::span<const Tally> trials) {
  Tally sums = empty_tally(Protocol::kStarts);
  for (const Tally& trial : trials) {
    sums.overlaps.insert(sums.overlaps.end(), trial.overlaps.begin(), trial.overlaps.end());
    sums.counts.add(trial.counts);
    if (trial.frames == 0) continue;
    add_scaled(sums, trial, 1, trial.frames);
    ++sums.frames;
  }
  return sums;
}

Figures combine(std::span<const Tally* const> tallies, const Rules& rules, size_t runs) {
  const Tally shares = average(tallies, rules.protocol);
  const std::vector<double>& success = shares.success.values;
  const bool areas = rules.protocol == Protocol::kTrackingNet;
  Figures figures = {
      {{"auc", areas ? trapezoid(shares.success) : mean(success)},
       {"precision", areas ? trapezoid(shares.precision) : shares.precision.values[20]},
       {"normalised_precision",
        areas ? trapezoid(shares.normalised) : shares.normalised.values[20]},
       {"ao", shares.overlap_sum},
       {"sr50", success[success.size() / 2]},
       {"sr75", success[success.size() * 3 / 4]}},
      {{"success", shares.success},
       {"precision", shares.precision},
       {"normalised_precision", shares.normalised}}};
  if (rules.protocol == Protocol::kResets) {
    add_reset_figures(figures, tallies, rules.lengths);
  } else {
    figures.values.merge(shares.counts.figures(runs));
  }
  return figures;
}

std::vector<Measure> reported_measures(Protocol protocol) {
  if (protocol == Protocol::kResets)
    return {{"eao", "EAO"}, {"accuracy", "Accuracy"}, {"robustness", "Robustness", true}};
  std::vector<Measure> measures = {
      {"auc", "AUC"}, {"precision", "Precision"}, {"normalised_precision", "Norm. precision"}};
  if (protocol == Protocol::kGot10k)
    measures = {{"ao", "AO"}, {"sr50", "SR 0.5"}, {"sr75", "SR 0.75"}};
  measures.insert(measures.end(), {{"lost", "Lost", true},
                                   {"on_target", "On target"},
                                   {"false_tracked", "False tracked", true},
                                   {"right_tracked", "Right tracked"},
                                   {"absent", "Absent", true, 0}});
  return measures;
}

Measure paired_measure(Protocol protocol) {
  return reported_measures(protocol)[protocol == Protocol::kResets ? 1 : 0];
}

}  // namespace faf::eval
