#include "tools/eval/trial_scores.h"

#include <algorithm>
#include <numeric>

#include "kernels/core/format.h"
#include "tools/eval/starts.h"

namespace faf::eval {
namespace {

// The N of which all the run's starts are multiples. Beyond any sequence if they are all 0.
size_t spacing(const Run& run) {
  size_t every = 0;
  for (const auto& [name, trials] : run.trials) {
    for (const auto& [start, file] : trials) every = std::gcd(every, start);
  }
  return every == 0 ? SIZE_MAX : every;
}

std::map<size_t, fs::path> trials_of(const Run& run, const Sequence& sequence) {
  const auto found = run.trials.find(sequence.name);
  return found == run.trials.end() ? std::map<size_t, fs::path>() : found->second;
}

std::optional<fs::path> first_missing(const Sequence& sequence, const Truth& truth,
                                      std::span<const Results> all) {
  std::set<size_t> starts;
  for (const Results& results : all) {
    for (const Run& run : results.runs) {
      for (const size_t start : start_frames(truth, spacing(run))) starts.insert(start);
      for (const auto& [start, file] : trials_of(run, sequence)) starts.insert(start);
    }
  }
  for (const Results& results : all) {
    for (const Run& run : results.runs) {
      const std::map<size_t, fs::path> trials = trials_of(run, sequence);
      for (const size_t start : starts) {
        if (!trials.contains(start))
          return run.folder / sequence.name / faf::format("{}.jsonl", start);
      }
    }
  }
  return std::nullopt;
}

// The frames are evenly spaced, so this says which they are.
std::string describe(const std::vector<size_t>& frames) {
  return faf::format("{} from {} to {}", counted(frames.size(), "frame"), frames.front(),
                     frames.back());
}

// One sequence's trials, each held to the frames of the first that was read for its start.
class TrialReader {
 public:
  TrialReader(const Sequence& sequence, const Truth& truth) : sequence_(sequence), truth_(truth) {}

  Tally tally_run(const Run& run) {
    std::vector<Tally> trials;
    for (const auto& [start, file] : trials_of(run, sequence_)) {
      TrialRows rows = read_trial(file);
      check(start, file, rows.frames);
      Truth truth;
      for (const size_t frame : rows.frames) {
        truth.regions.push_back(truth_.regions[frame]);
        truth.hidden.push_back(truth_.hidden[frame]);
      }
      trials.push_back(tally(std::move(rows.steps), truth, {}, {Protocol::kStarts}));
    }
    return join_trials(trials);
  }

 private:
  struct Seen {
    fs::path file;
    std::vector<size_t> frames;
  };

  void check(size_t start, const fs::path& file, const std::vector<size_t>& frames) {
    const auto refuse = [&](const std::string& but) {
      throw io::file_error(file, faf::format("it has {}, but {}", describe(frames), but));
    };
    if (frames.front() != start) refuse(faf::format("its name says that it starts on {}", start));
    if (std::ranges::max(frames) >= truth_.regions.size())
      refuse(faf::format("{} has {}", sequence_.truth.string(),
                         counted(truth_.regions.size(), "row")));
    const Seen& first = seen_.try_emplace(start, Seen{file, frames}).first->second;
    if (frames != first.frames)
      refuse(faf::format("{} has {}", first.file.string(), describe(first.frames)));
  }

  const Sequence& sequence_;
  const Truth& truth_;
  std::map<size_t, Seen> seen_;
};

}  // namespace

bool are_trials(std::span<const Results> all) {
  const Run& first = all[0].runs[0];
  for (const Results& results : all) {
    for (const Run& run : results.runs) {
      if (run.trials.empty() == first.trials.empty()) continue;
      throw io::file_error(run.folder, faf::format("only one of it and {} holds many starts",
                                                   first.folder.string()));
    }
  }
  return !first.trials.empty();
}

std::optional<fs::path> missing_trial(const Sequence& sequence, std::span<const Results> all) {
  return first_missing(sequence, read_trial_truth(sequence), all);
}

std::vector<std::vector<Tally>> tally_trials(const Sequence& sequence,
                                             std::span<const Results> all) {
  const Truth truth = read_trial_truth(sequence);
  if (const std::optional<fs::path> missing = first_missing(sequence, truth, all)) {
    throw io::file_error(*missing,
                         "this trial is missing; --common scores only the sequences of which every "
                         "tracker has all trials");
  }
  TrialReader reader(sequence, truth);
  std::vector<std::vector<Tally>> tallies;
  for (const Results& results : all) {
    std::vector<Tally>& runs = tallies.emplace_back();
    for (const Run& run : results.runs) runs.push_back(reader.tally_run(run));
  }
  return tallies;
}

}  // namespace faf::eval
