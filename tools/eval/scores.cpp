#include "tools/eval/scores.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/format.h"
#include "tools/eval/trial_scores.h"
#include "tools/io/interrupt.h"

namespace faf::eval {
namespace {

void check_complete(const Dataset& dataset, const Run& run) {
  std::vector<std::string> missing;
  for (const Sequence& sequence : dataset.sequences) {
    if (!run.files.contains(sequence.name)) missing.push_back(sequence.name);
  }
  if (missing.empty()) return;
  const size_t all = dataset.sequences.size();
  throw io::file_error(
      run.usual_path(missing[0]),
      "it is missing: there are results for " + std::to_string(all - missing.size()) + " of " +
          counted(all, "sequence") + "; --common scores only those that every tracker has");
}

bool has_resets(const Run& run, const Sequence& sequence) {
  const std::vector<Step> steps = read_steps(run.files.at(sequence.name));
  return !steps.empty() && steps[0].mark == Step::Mark::kStart &&
         folder_name(run.folder) != "unsupervised";
}

// VOT's sequences are also tracked in one pass.
Rules rules_for(const Dataset& dataset, std::span<const Results> all) {
  if (are_trials(all)) return {Protocol::kStarts};
  for (const Results& results : all) {
    for (const Run& run : results.runs) check_complete(dataset, run);
  }
  const Protocol protocol = protocol_of(dataset.benchmark);
  if (protocol != Protocol::kResets) return {protocol};
  const bool resets = has_resets(all[0].runs[0], dataset.sequences[0]);
  for (const Results& results : all) {
    if (has_resets(results.runs[0], dataset.sequences[0]) != resets)
      throw io::file_error(
          results.path, "only one of it and " + all[0].path.string() + " was tracked with resets");
  }
  return {resets ? protocol : Protocol::kOtb, vot_lengths(dataset.subset)};
}

// The known cases in which toolkits disagree on a sequence's length.
void fit(std::vector<Step>& steps, Truth& truth, const Sequence& sequence) {
  truth.fit(sequence, steps.size());
  const size_t rows = truth.regions.size();
  if (steps.size() == rows + late_start(sequence, steps.size()))
    steps.erase(steps.begin(), steps.end() - static_cast<ptrdiff_t>(rows));
  const bool lacks_unlabelled_end = steps.size() + 1 == rows && !truth.regions.back().has_area() &&
                                    (sequence.name == "Board" || sequence.name == "Twinnings");
  const bool known_surplus = sequence.layout == Benchmark::kNfs
                                 ? steps.size() == rows + 1
                                 : steps.size() > rows && sequence.name == "monkey-17";
  if (lacks_unlabelled_end || known_surplus) steps.resize(rows);
}

void add_statuses(std::vector<Step>& steps, const fs::path& path) {
  if (!fs::exists(path)) return;
  const std::vector<Status> statuses =
      io::naming(path, [&] { return parse_statuses(io::read_lines(path)); });
  if (statuses.size() != steps.size()) {
    throw io::file_error(path, faf::format("it has {}, but the boxes beside it have {}",
                                           counted(statuses.size(), "row"), steps.size()));
  }
  for (size_t i = 0; i < steps.size(); ++i) steps[i].status = statuses[i];
}

Tally tally_file(const fs::path& path, const Sequence& sequence, Truth truth, Size frame,
                 const Rules& rules) {
  std::vector<Step> steps = read_steps(path);
  if (steps.empty()) throw io::file_error(path, "it has 0 rows");
  add_statuses(steps, status_path(path));
  fit(steps, truth, sequence);
  const size_t rows = truth.regions.size();
  if (steps.size() != rows) {
    throw io::file_error(path, "it has " + counted(steps.size(), "row") + ", but " +
                                   sequence.truth.string() + " has " + std::to_string(rows) +
                                   (rows == 1 ? "; only its server can score a test split" : ""));
  }
  if (rules.protocol != Protocol::kResets &&
      std::ranges::count(steps, Step::Mark::kFailure, &Step::mark) > 0)
    throw io::file_error(path, "it was tracked with resets, which only --benchmark vot scores");
  if (rules.protocol == Protocol::kResets && steps[0].mark != Step::Mark::kStart)
    throw io::file_error(path, "it was tracked without resets, unlike the other sequences");
  return tally(std::move(steps), truth, frame, rules);
}

// A tally for each tracker and run.
std::vector<std::vector<Tally>> tally_sequence(const Sequence& sequence,
                                               std::span<const Results> all, const Rules& rules) {
  if (rules.protocol == Protocol::kStarts) return tally_trials(sequence, all);
  const Truth truth = read_truth(sequence);
  const Size frame = rules.needs_frame_size() ? frame_size(sequence) : Size{};
  std::vector<std::vector<Tally>> tallies;
  for (const Results& results : all) {
    std::vector<Tally>& runs = tallies.emplace_back();
    for (const Run& run : results.runs)
      runs.push_back(tally_file(run.files.at(sequence.name), sequence, truth, frame, rules));
  }
  return tallies;
}

void sum_up(TrackerScores& scores, const Rules& rules) {
  std::vector<const Tally*> all;
  std::vector<std::vector<const Tally*>> by_run(scores.results.runs.size());
  for (const std::vector<Tally>& runs : scores.tallies) {
    for (size_t run = 0; run < runs.size(); ++run) {
      all.push_back(&runs[run]);
      by_run[run].push_back(&runs[run]);
    }
    scores.by_sequence.push_back(combine(std::span(all).last(runs.size()), rules, runs.size()));
  }
  for (const std::vector<const Tally*>& run : by_run) scores.by_run.push_back(combine(run, rules));
  scores.overall = combine(all, rules, by_run.size());
}

Difference difference(const TrackerScores& own, const TrackerScores& other, const Rules& rules) {
  const char* const key = paired_measure(rules.protocol).key;
  std::vector<PairedSample> samples;
  for (size_t i = 0; i < own.by_sequence.size(); ++i) {
    const double gain = own.by_sequence[i].values.at(key) - other.by_sequence[i].values.at(key);
    if (!std::isnan(gain))
      samples.push_back({gain, rules.weighs_by_frames() ? own.tallies[i][0].frames : 1});
  }
  return bootstrap(samples);
}

}  // namespace

void keep_common_sequences(Dataset& dataset, std::span<const Results> all) {
  const bool trials = are_trials(all);
  std::vector<std::string> lacking;
  std::erase_if(dataset.sequences, [&](const Sequence& sequence) {
    const auto lacks = [&](const Run& run) { return !run.files.contains(sequence.name); };
    const bool lacked = trials ? missing_trial(sequence, all).has_value()
                               : std::ranges::any_of(all, [&](const Results& it) {
                                   return std::ranges::any_of(it.runs, lacks);
                                 });
    if (lacked) lacking.push_back(sequence.name);
    return lacked;
  });
  if (dataset.sequences.empty())
    throw std::invalid_argument("the results have no sequence in common");
  if (!lacking.empty())
    dataset.notes.push_back("left out for lack of results: " + some_of(lacking));
}

Scores score(const Dataset& dataset, std::span<const Results> all, bool drop_absent) {
  Scores scores = {dataset, rules_for(dataset, all), {}};
  scores.rules.drop_absent = drop_absent;
  for (const Results& results : all) scores.trackers.push_back({results});
  for (const Sequence& sequence : dataset.sequences) {
    io::throw_if_interrupted();
    std::vector<std::vector<Tally>> tallies = tally_sequence(sequence, all, scores.rules);
    for (size_t i = 0; i < all.size(); ++i)
      scores.trackers[i].tallies.push_back(std::move(tallies[i]));
  }
  for (TrackerScores& tracker : scores.trackers) sum_up(tracker, scores.rules);
  for (TrackerScores& tracker : std::span(scores.trackers).subspan(1))
    tracker.from_first = difference(tracker, scores.trackers[0], scores.rules);
  return scores;
}

}  // namespace faf::eval
