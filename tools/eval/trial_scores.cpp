#include "tools/eval/trial_scores.h"

#include <algorithm>

#include "tools/eval/starts.h"

namespace faf::eval {
namespace {

std::map<size_t, fs::path> trials_of(const Run& run, const Sequence& sequence) {
  const auto found = run.trials.find(sequence.name);
  return found == run.trials.end() ? std::map<size_t, fs::path>() : found->second;
}

// The frames are evenly spaced, so this says which they are.
std::string describe(const std::vector<size_t>& frames) {
  return faf::format("{} from {} to {}", counted(frames.size(), "frame"), frames.front(),
                     frames.back());
}

Tally tally_trial(const fs::path& file, TrialRows trial, const Sequence& sequence,
                  const Truth& whole) {
  if (std::ranges::max(trial.frames) >= whole.regions.size()) {
    throw io::file_error(file, "it has {}, but {} has {}", describe(trial.frames),
                         sequence.truth.string(), counted(whole.regions.size(), "row"));
  }
  if (!whole.is_labelled(trial.frames[0]))
    throw io::file_error(file, "it starts on frame {}, which has no key in {}", trial.frames[0],
                         sequence.truth.string());
  return tally_labelled(std::move(trial), whole);
}

}  // namespace

Tally tally_labelled(TrialRows trial, const Truth& truth) {
  TrialRows kept;
  for (size_t i = 0; i < trial.frames.size(); ++i) {
    if (!truth.is_labelled(trial.frames[i])) continue;
    kept.frames.push_back(trial.frames[i]);
    kept.rows.push_back(std::move(trial.rows[i]));
  }
  return tally(std::move(kept.rows), truth.on(kept.frames), {}, {Protocol::kStarts});
}

std::optional<fs::path> missing_trial(const Sequence& sequence, const Truth& truth,
                                      std::span<const Run> runs) {
  std::set<size_t> starts;
  for (const Run& run : runs) {
    const size_t every = run.spacing == 0 ? SIZE_MAX : run.spacing;
    for (const size_t start : start_frames(truth, every)) starts.insert(start);
    for (const auto& [start, file] : trials_of(run, sequence)) starts.insert(start);
  }
  for (const Run& run : runs) {
    const std::map<size_t, fs::path> trials = trials_of(run, sequence);
    for (const size_t start : starts) {
      if (!trials.contains(start))
        return run.folder / sequence.name / faf::format("{}.jsonl", start);
    }
  }
  return std::nullopt;
}

std::vector<Tally> tally_trials(const Sequence& sequence, std::span<const Run> runs) {
  const Truth truth = read_trial_truth(sequence);
  if (const std::optional<fs::path> missing = missing_trial(sequence, truth, runs))
    throw io::file_error(*missing, "this trial is missing; --common leaves its sequence out");
  std::map<size_t, std::pair<fs::path, std::vector<size_t>>> first_of_start;
  std::vector<Tally> tallies;
  for (const Run& run : runs) {
    std::vector<Tally> trials;
    for (const auto& [start, file] : trials_of(run, sequence)) {
      const TrialRows trial = io::parse_file(file, parse_trial);
      if (trial.frames[0] != start)
        throw io::file_error(file, "its name says that it starts on {}, not {}", start,
                             trial.frames[0]);
      trials.push_back(tally_trial(file, trial, sequence, truth));
      const auto& [other, frames] =
          first_of_start.try_emplace(start, file, trial.frames).first->second;
      if (trial.frames != frames)
        throw io::file_error(file, "it has {}, but {} has {}", describe(trial.frames),
                             other.string(), describe(frames));
    }
    tallies.push_back(join_trials(trials));
  }
  return tallies;
}

}  // namespace faf::eval
