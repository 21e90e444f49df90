#include "tools/eval/scores.h"

#include <algorithm>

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

Tally tally_file(const fs::path& path, const Sequence& sequence, Truth truth, Size frame,
                 const Rules& rules) {
  std::vector<Step> steps = read_steps(path);
  if (steps.empty()) throw io::file_error(path, "it has 0 rows");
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

void sum_up(TrackerScores& scores, const Rules& rules) {
  std::vector<const Tally*> all;
  std::vector<std::vector<const Tally*>> by_run(scores.results.runs.size());
  for (const std::vector<Tally>& runs : scores.tallies) {
    for (size_t run = 0; run < runs.size(); ++run) {
      all.push_back(&runs[run]);
      by_run[run].push_back(&runs[run]);
    }
    scores.by_sequence.push_back(combine(std::span(all).last(runs.size()), rules));
  }
  for (const std::vector<const Tally*>& run : by_run) scores.by_run.push_back(combine(run, rules));
  scores.overall = combine(all, rules);
}

}  // namespace

void keep_common_sequences(Dataset& dataset, std::span<const Results> all) {
  std::vector<std::string> lacking;
  std::erase_if(dataset.sequences, [&](const Sequence& sequence) {
    const auto lacks = [&](const Run& run) { return !run.files.contains(sequence.name); };
    const bool lacked = std::ranges::any_of(
        all, [&](const Results& it) { return std::ranges::any_of(it.runs, lacks); });
    if (lacked) lacking.push_back(sequence.name);
    return lacked;
  });
  if (dataset.sequences.empty())
    throw std::invalid_argument("the results have no sequence in common");
  if (!lacking.empty())
    dataset.notes.push_back("left out for lack of results: " + some_of(lacking));
}

Scores score(const Dataset& dataset, std::span<const Results> all, bool drop_absent) {
  for (const Results& results : all) {
    for (const Run& run : results.runs) check_complete(dataset, run);
  }
  Scores scores = {dataset, rules_for(dataset, all), {}};
  scores.rules.drop_absent = drop_absent;
  for (const Results& results : all) scores.trackers.push_back({results, {}, {}, {}, {}});
  for (const Sequence& sequence : dataset.sequences) {
    io::throw_if_interrupted();
    const Truth truth = read_truth(sequence);
    const Size frame = scores.rules.needs_frame_size() ? frame_size(sequence) : Size{};
    for (TrackerScores& tracker : scores.trackers) {
      std::vector<Tally>& runs = tracker.tallies.emplace_back();
      for (const Run& run : tracker.results.runs)
        runs.push_back(
            tally_file(run.files.at(sequence.name), sequence, truth, frame, scores.rules));
    }
  }
  for (TrackerScores& tracker : scores.trackers) sum_up(tracker, scores.rules);
  return scores;
}

}  // namespace faf::eval
