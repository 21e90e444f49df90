#include "tools/eval/evaluate.h"

#include <algorithm>

#include "tools/eval/annotations.h"
#include "tools/eval/summary.h"
#include "tools/eval/trial.h"
#include "tools/eval/zip.h"
#include "tools/io/interrupt.h"
#include "tools/io/output_file.h"

namespace faf::eval {
namespace {

// LaSOT's test split is a part of the whole, so the two may share results.
std::string family(const Dataset& dataset) {
  return title(dataset.benchmark, dataset.benchmark == Benchmark::kLasot ? "" : dataset.subset);
}

fs::path usual_folder(const Dataset& dataset) {
  std::string name = family(dataset);
  std::ranges::replace(name, ' ', '-');
  return fs::path("results") / name;
}

std::string three_digits(size_t number) { return std::to_string(1000 + number).substr(1); }

std::string spelling(const Sequence& sequence, const std::string& toolkit) {
  std::string name = sequence.name;
  const bool one_of_two =
      sequence.layout == Benchmark::kOtb && sequence.truth.stem().has_extension();
  if (toolkit == "got10k" && one_of_two) {
    name[name.size() - 2] = '.';
    return name == "Human4.2" ? "Human4" : name;
  }
  if (toolkit != "pytracking") return name;
  if (one_of_two) name[name.size() - 2] = '_';
  return std::string(name_prefix(sequence.layout)) + name;
}

// A cheap guess at the count of frames. A broken sequence is reported by its job.
size_t count_lines(const fs::path& path) {
  std::ifstream file(fs::is_regular_file(path) ? path : "", std::ios::binary);
  return std::max<size_t>(std::count(std::istreambuf_iterator<char>(file), {}, '\n'), 1);
}

}  // namespace

Evaluation::Evaluation(Dataset dataset, const fs::path& folder, size_t runs, std::string toolkit)
    : dataset_(std::move(dataset)),
      folder_(folder.empty() ? usual_folder(dataset_) : folder),
      runs_(runs),
      toolkit_(std::move(toolkit)) {}

Evaluation::Files Evaluation::files_of(size_t job) const {
  const size_t run = job % runs_;
  const std::string name = spelling(sequence_of(job), toolkit_);
  const std::string numbered = name + '_' + three_digits(run + 1);
  if (dataset_.benchmark == Benchmark::kVot) {
    const fs::path own = folder_ / "baseline" / name;
    return {own / (numbered + ".txt"), own / (numbered + "_time.value")};
  }
  if (dataset_.benchmark == Benchmark::kGot10k)
    return {folder_ / name / (numbered + ".txt"),
            run == 0 ? folder_ / name / (name + "_time.txt") : ""};
  const fs::path own = runs_ == 1 ? folder_ : folder_ / ("run_" + three_digits(run));
  return {own / (name + ".txt"),
          (toolkit_ == "pytracking" ? own : own / "times") / (name + "_time.txt")};
}

// Two data sets may have sequences of the same name, and truth gets corrected.
void Evaluation::check_start(size_t job) const {
  const fs::path path = files_of(job).rows;
  if (dataset_.benchmark == Benchmark::kVot || !fs::exists(path)) return;
  const Sequence& sequence = sequence_of(job);
  const std::vector<Step> steps = read_steps(path);
  Truth truth = read_truth(sequence);
  truth.fit(sequence, steps.size());
  if (steps.empty() || io::to_text(steps[0].region.box()) != io::to_text(truth.regions[0].box())) {
    throw io::file_error(path, "it does not start from the first box of " +
                                   sequence.truth.string() +
                                   "; delete it, or choose another folder");
  }
}

void Evaluation::do_job(size_t job, track::Setup setup, size_t steps,
                        const jobs::Step& step) const {
  const Sequence& sequence = sequence_of(job);
  const bool resets = dataset_.benchmark == Benchmark::kVot;
  Clip clip = clip_of(sequence);
  const size_t frames = clip.frames.paths.size();
  if (resets && clip.truth.regions.size() != frames)
    throw io::file_error(sequence.truth, "resets need a row for every frame");
  setup.options.seed += job % runs_;
  size_t done = 0;
  size_t shown = 0;
  const Trial trial = run_trial(std::move(clip), setup, resets, [&] {
    for (++done; shown < done * steps / frames; ++shown) step();
  });
  // The rows come last, as they mark the job as finished.
  const Files files = files_of(job);
  if (!files.seconds.empty()) io::write_file(files.seconds, trial.seconds);
  io::write_file(files.rows, trial.rows);
}

void Evaluation::describe() const {
  for (const Sequence& sequence : dataset_.sequences) {
    io::throw_if_interrupted();
    io::write_file("-", clip_json(spelling(sequence, toolkit_), clip_of(sequence)));
  }
}

void Evaluation::run(const track::Setup& setup, const jobs::Selection& selection) const {
  jobs::Work work;
  work.folder = folder_;
  work.settings = {
      {"benchmark", family(dataset_)}, {"runs", std::to_string(runs_)}, {"toolkit", toolkit_}};
  work.unit = "sequences";
  for (const Sequence& sequence : dataset_.sequences) {
    const size_t rows = count_lines(sequence.truth);
    if (rows > 1) work.unit = "frames";
    for (size_t run = 1; run <= runs_; ++run)
      work.jobs.push_back(
          {sequence.name + (runs_ == 1 ? "" : ", run " + std::to_string(run)), rows, rows});
  }
  work.finished = [&](size_t job) { return fs::exists(files_of(job).rows); };
  work.run = [&](size_t job, const track::Setup& own, const jobs::Step& step) {
    do_job(job, own, work.jobs[job].steps, step);
  };
  for (size_t job = 0; selection.is_whole_run() && job < job_count(); ++job) check_start(job);
  jobs::run(work, setup, selection);
}

std::optional<fs::path> Evaluation::pack() const {
  const bool got10k = dataset_.benchmark == Benchmark::kGot10k;
  if (!got10k && dataset_.benchmark != Benchmark::kTrackingNet) return std::nullopt;
  // TrackingNet's server takes one run, and no other text files.
  std::vector<fs::path> members;
  for (size_t job = 0; job < job_count(); job += got10k ? 1 : runs_) {
    const Files files = files_of(job);
    members.push_back(files.rows);
    if (got10k && !files.seconds.empty()) members.push_back(files.seconds);
  }
  const fs::path archive = folder_ / "submission.zip";
  write_zip(archive, got10k ? folder_ : members[0].parent_path(), members);
  return archive;
}

}  // namespace faf::eval
