#include "tools/eval/scores.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tools/eval/starts.h"
#include "tools/eval/trial_scores.h"
#include "tools/io/interrupt.h"

namespace faf::eval {
namespace {

std::vector<Run> runs_of(std::span<const Results> all) {
  std::vector<Run> runs;
  for (const Results& results : all)
    runs.insert(runs.end(), results.runs.begin(), results.runs.end());
  return runs;
}

// Throws unless all runs or none have the property.
bool holds_for_all(std::span<const Run> runs, const char* property, const auto& holds) {
  const bool first = holds(runs[0]);
  for (const Run& run : runs) {
    if (holds(run) != first)
      throw io::file_error(run.folder, "only one of it and {} {}", runs[0].folder.string(),
                           property);
  }
  return first;
}

bool are_trials(std::span<const Run> runs) {
  return holds_for_all(runs, "holds many starts",
                       [](const Run& run) { return !run.trials.empty(); });
}

void check_complete(const Dataset& dataset, const Run& run) {
  const auto lacks = [&](const Sequence& it) { return !run.files.contains(it.name); };
  const auto missing = std::ranges::find_if(dataset.sequences, lacks);
  if (missing == dataset.sequences.end()) return;
  const std::string stem =
      run.number.empty() ? missing->name : faf::format("{0}/{0}_{1}", missing->name, run.number);
  throw io::file_error(run.folder / (stem + ".txt"),
                       "it is missing: there are results for {} of {}; --common scores only those "
                       "that every tracker has",
                       std::ranges::count_if(dataset.sequences, std::not_fn(lacks)),
                       counted(dataset.sequences.size(), "sequence"));
}

// VOT's sequences are also tracked in one pass.
Rules rules_for(const Dataset& dataset, std::span<const Run> runs) {
  if (are_trials(runs)) return {Protocol::kStarts};
  for (const Run& run : runs) check_complete(dataset, run);
  const Protocol protocol = info(dataset.benchmark).protocol;
  if (protocol != Protocol::kResets) return {protocol};
  const bool resets = holds_for_all(runs, "was tracked with resets", [&](const Run& run) {
    const std::vector<ResultRow> rows = read_results(run.files.at(dataset.sequences[0].name));
    return !rows.empty() && rows[0].mark == ResultRow::Mark::kStart &&
           folder_name(run.folder) != "unsupervised";
  });
  return {resets ? protocol : Protocol::kOtb, vot_lengths(dataset.subset)};
}

// The known cases in which toolkits disagree on a sequence's length.
void fit(std::vector<ResultRow>& rows, Truth& truth, const Sequence& sequence) {
  truth.fit(sequence, rows.size());
  const size_t true_rows =
      sequence.target ? truth.regions.size() : scored_length(sequence.name, truth.regions.size());
  truth.regions.resize(true_rows);
  if (rows.size() == true_rows + late_start(sequence, rows.size()))
    rows.erase(rows.begin(), rows.end() - static_cast<ptrdiff_t>(true_rows));
  const bool lacks_unlabelled_end = rows.size() + 1 == true_rows &&
                                    !truth.regions.back().has_area() &&
                                    (sequence.name == "Board" || sequence.name == "Twinnings");
  const bool known_surplus = sequence.layout == Benchmark::kNfs
                                 ? rows.size() == true_rows + 1
                                 : rows.size() > true_rows && has_surplus_results(sequence.name);
  if (lacks_unlabelled_end || known_surplus) rows.resize(true_rows);
}

void add_statuses(std::vector<ResultRow>& rows, const fs::path& path) {
  if (!fs::exists(path)) return;
  const std::vector<Status> statuses = io::parse_file(path, parse_statuses);
  if (statuses.size() != rows.size())
    throw io::file_error(path, "it has {}, but the boxes beside it have {}",
                         counted(statuses.size(), "row"), rows.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i].status = statuses[i];
}

Tally tally_file(const fs::path& path, const Sequence& sequence, Truth truth, Size frame,
                 const Rules& rules) {
  std::vector<ResultRow> rows = read_results(path, truth.regions.size(), truth.first_frame());
  if (rows.empty()) throw io::file_error(path, "it has 0 rows");
  add_statuses(rows, status_path(path));
  fit(rows, truth, sequence);
  const size_t true_rows = truth.regions.size();
  if (rows.size() != true_rows) {
    throw io::file_error(path, "it has {}, but {} has {}{}", counted(rows.size(), "row"),
                         sequence.truth.string(), true_rows,
                         true_rows == 1 ? "; only its server can score a test split" : "");
  }
  if (rules.protocol != Protocol::kResets &&
      std::ranges::count(rows, ResultRow::Mark::kFailure, &ResultRow::mark) > 0)
    throw io::file_error(path, "it was tracked with resets, which only --benchmark vot scores");
  if (rules.protocol == Protocol::kResets && rows[0].mark != ResultRow::Mark::kStart)
    throw io::file_error(path, "it was tracked without resets, unlike the other sequences");
  if (truth.keys.empty()) return tally(std::move(rows), truth, frame, rules);
  TrialRows all = {.frames = std::vector<size_t>(rows.size()), .rows = std::move(rows)};
  std::iota(all.frames.begin(), all.frames.end(), 0);
  return tally_labelled(std::move(all), truth);
}

// A tally for each run.
std::vector<Tally> tally_sequence(const Sequence& sequence, std::span<const Run> runs,
                                  const Rules& rules) {
  if (rules.protocol == Protocol::kStarts) return tally_trials(sequence, runs);
  const Truth truth = read_truth(sequence);
  const Size frame = rules.needs_frame_size() ? frame_size(sequence) : Size{};
  std::vector<Tally> tallies;
  for (const Run& run : runs)
    tallies.push_back(tally_file(run.files.at(sequence.name), sequence, truth, frame, rules));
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
  const std::vector<Run> runs = runs_of(all);
  const bool trials = are_trials(runs);
  std::vector<std::string> lacking;
  std::erase_if(dataset.sequences, [&](const Sequence& sequence) {
    const auto lacks = [&](const Run& run) { return !run.files.contains(sequence.name); };
    const bool lacked = trials
                            ? missing_trial(sequence, read_trial_truth(sequence), runs).has_value()
                            : std::ranges::any_of(runs, lacks);
    if (lacked) lacking.push_back(sequence.name);
    return lacked;
  });
  if (dataset.sequences.empty())
    throw std::invalid_argument("the results have no sequence in common");
  if (!lacking.empty())
    dataset.notes.push_back("left out for lack of results: " + some_of(lacking));
}

Scores score(const Dataset& dataset, std::span<const Results> all, bool drop_absent) {
  const std::vector<Run> runs = runs_of(all);
  Scores scores = {dataset, rules_for(dataset, runs), {}};
  scores.rules.drop_absent = drop_absent;
  for (const Results& results : all) scores.trackers.push_back({results});
  for (const Sequence& sequence : dataset.sequences) {
    io::throw_if_interrupted();
    const std::vector<Tally> tallies = tally_sequence(sequence, runs, scores.rules);
    for (auto next = tallies.begin(); TrackerScores & tracker : scores.trackers) {
      tracker.tallies.emplace_back(next, next + std::ssize(tracker.results.runs));
      next += std::ssize(tracker.results.runs);
    }
  }
  for (TrackerScores& tracker : scores.trackers) sum_up(tracker, scores.rules);
  for (TrackerScores& tracker : std::span(scores.trackers).subspan(1))
    tracker.from_first = difference(tracker, scores.trackers[0], scores.rules);
  return scores;
}

}  // namespace faf::eval
