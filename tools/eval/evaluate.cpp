#include "tools/eval/evaluate.h"

#include <algorithm>

#include "tools/eval/annotations.h"
#include "tools/eval/footage.h"
#include "tools/eval/summary.h"
#include "tools/eval/zip.h"
#include "tools/io/interrupt.h"
#include "tools/io/output_file.h"

namespace faf::eval {
namespace {

constexpr const char* kScores = "scores.json";
constexpr const char* kReport = "report.html";
constexpr const char* kArchive = "submission.zip";

// LaSOT's test split is a part of the whole, so the two may share results.
std::string family(const Dataset& dataset) {
  return title(dataset.benchmark, dataset.benchmark == Benchmark::kLasot ? "" : dataset.subset);
}

fs::path usual_folder(const Dataset& dataset) {
  std::string name = family(dataset);
  std::ranges::replace(name, ' ', '-');
  return fs::path("results") / name;
}

std::string spelling(const Sequence& sequence, const std::string& toolkit) {
  std::string name = sequence.name;
  const bool one_of_two =
      sequence.layout == Benchmark::kOtb && sequence.truth.stem().has_extension();
  if (toolkit == "got10k" && one_of_two) {
    name[name.size() - 2] = '.';
    return name == "Human4.2" ? "Human4" : name;
  }
  if (toolkit != "pytracking") return name;
  if (one_of_two || sequence.layout == Benchmark::kTc128) std::ranges::replace(name, '-', '_');
  // Its own copy of TC-128 has the prefix in the folders' names.
  const std::string prefix(info(sequence.layout).prefix);
  return name.starts_with(prefix) ? name : prefix + name;
}

// A cheap guess at the count of frames. A broken sequence is reported by its job.
size_t count_lines(const fs::path& path) {
  std::ifstream file(fs::is_regular_file(path) ? path : "", std::ios::binary);
  return std::max<size_t>(std::count(std::istreambuf_iterator<char>(file), {}, '\n'), 1);
}

}  // namespace

Evaluation::Evaluation(Dataset dataset, const fs::path& folder, Experiment experiment)
    : dataset_(std::move(dataset)),
      folder_(folder.empty() ? usual_folder(dataset_) : folder),
      experiment_(std::move(experiment)) {
  if (dataset_.benchmark == Benchmark::kVot) row_format_ = RowFormat::kVotResets;
  if (experiment_.starts.every > 0) row_format_ = RowFormat::kJsonLines;
  if (has_starts() && folder.empty()) folder_ += "-starts";
  for (size_t sequence = 0; sequence < dataset_.sequences.size(); ++sequence) add_jobs(sequence);
  for (const Sequence& sequence : dataset_.sequences) {
    footage_.push_back(std::make_shared<jobs::Footage>(sequence.images, [this, &sequence] {
      const bool is_one_file = fs::is_regular_file(sequence.images);
      return is_one_file ? std::vector{sequence.images} : clip_of(sequence).frames.paths;
    }));
  }
  receipts_ = {
      .command = "eval",
      .root = folder_,
      .trusts_unlisted = jobs::is_stamped(folder_) && !jobs::has_receipts_for_all(folder_)};
}

void Evaluation::add_jobs(size_t sequence) {
  const auto add = [&](size_t start, size_t frames) {
    for (size_t run = 0; run < experiment_.runs; ++run)
      jobs_.push_back({sequence, run, start, frames});
  };
  const Sequence& own = dataset_.sequences[sequence];
  if (!has_starts()) return add(0, own.target ? 1 : count_lines(own.truth));
  try {
    const Truth truth = read_trial_truth(own);
    const size_t frames = truth.regions.size();
    for (const size_t start : start_frames(truth, experiment_.starts.every))
      add(start, experiment_.starts.range(start, frames).count(frames));
  } catch (const io::FileError&) {
    add(0, 1);  // This job will report it.
  }
}

Clip Evaluation::clip_of(const Sequence& sequence) const {
  Clip clip = open_clip(sequence, experiment_.toolkit != "got10k" && !has_starts());
  if (!has_starts() && !clip.truth.regions[clip.truth.first_frame()].has_area())
    throw io::file_error(sequence.truth, "its first box is empty");
  return clip;
}

Evaluation::Files Evaluation::files_of(const Job& job) const {
  const std::string name = spelling(dataset_.sequences[job.sequence], experiment_.toolkit);
  const fs::path own =
      experiment_.runs == 1 ? folder_ : folder_ / faf::format("run_{:03}", job.run);
  if (has_starts()) return {own / "starts" / name / faf::format("{}.jsonl", job.start)};
  const std::string numbered = faf::format("{0}/{0}_{1:03}", name, job.run + 1);
  if (has_resets())
    return {folder_ / "baseline" / (numbered + ".txt"),
            folder_ / "baseline" / (numbered + "_time.value")};
  if (dataset_.benchmark == Benchmark::kGot10k && experiment_.toolkit != "pytracking")
    return {folder_ / (numbered + ".txt"),
            job.run == 0 ? folder_ / name / (name + "_time.txt") : ""};
  return {own / (name + ".txt"),
          (experiment_.toolkit == "pytracking" ? own : own / "times") / (name + "_time.txt")};
}

std::vector<fs::path> Evaluation::outputs_of(const Job& job) const {
  const Files files = files_of(job);
  std::vector<fs::path> outputs = {files.rows};
  if (!files.seconds.empty()) outputs.push_back(files.seconds);
  if (row_format_ == RowFormat::kBoxes) outputs.push_back(status_path(files.rows));
  return outputs;
}

// With resets or keys, all of the truth steers the tracker. Otherwise check_start covers it.
jobs::Origin Evaluation::origin_of(const Job& job) const {
  jobs::Origin origin = {footage_[job.sequence]};
  const Sequence& sequence = dataset_.sequences[job.sequence];
  const bool steers = has_resets() || (sequence.target && !has_starts());
  if (steers && fs::is_regular_file(sequence.truth)) origin.recipe = io::read_file(sequence.truth);
  return origin;
}

bool Evaluation::is_finished(const Job& job) const {
  const fs::path rows = files_of(job).rows;
  if (!fs::exists(rows) || fs::is_empty(rows)) return false;
  if (!receipts_.lists(rows)) return !jobs::has_receipts_for_all(folder_);
  // Times and statuses may have been cleared away.
  std::vector<fs::path> outputs = outputs_of(job);
  std::erase_if(outputs, [](const fs::path& file) { return !fs::exists(file); });
  return receipts_.are_finished(outputs, origin_of(job));
}

// Two data sets may have sequences of the same name, and truth gets corrected.
void Evaluation::check_start(const Job& job) const {
  const fs::path path = files_of(job).rows;
  if (has_resets() || !fs::exists(path) || fs::is_empty(path)) return;
  const Sequence& sequence = dataset_.sequences[job.sequence];
  const std::vector<ResultRow> rows =
      has_starts() ? io::parse_file(path, parse_trial).rows : read_results(path);
  Truth truth = has_starts() ? read_trial_truth(sequence) : read_truth(sequence);
  if (!has_starts()) truth.fit(sequence, rows.size());
  if (rows.empty() ||
      io::to_text(rows[0].region.box()) != io::to_text(truth.regions[job.start].box())) {
    throw io::file_error(
        path, "it does not start from its box in {}; delete it, or choose another folder",
        sequence.truth.string());
  }
}

void Evaluation::do_job(const Job& job, track::Setup setup, const jobs::Step& step) const {
  const Sequence& sequence = dataset_.sequences[job.sequence];
  Clip clip = clip_of(sequence);
  const size_t frames = clip.length();
  if ((has_resets() || has_starts()) && clip.truth.regions.size() != frames)
    throw io::file_error(sequence.truth, "resets and many starts need a row for every frame");
  setup.options.seed += job.run;
  const Files files = files_of(job);
  const io::FrameRange range =
      has_starts() ? experiment_.starts.range(job.start, frames) : io::FrameRange();
  // A test split's length is unknown beforehand, so its progress goes by whole sequences.
  const jobs::Step on_frame = job.frames > 1 ? step : jobs::Step([] {});
  const Trial trial = run_trial(std::move(clip), range, row_format_, setup, on_frame);
  if (!files.seconds.empty()) io::write_file(files.seconds, trial.seconds);
  if (row_format_ == RowFormat::kBoxes) io::write_file(status_path(files.rows), trial.statuses);
  io::write_file(files.rows, trial.rows);
}

void Evaluation::describe(const fs::path& unpacked) const {
  for (const Sequence& sequence : dataset_.sequences) {
    io::throw_if_interrupted();
    const Clip clip = clip_of(sequence);
    io::write_file("-", clip_json(spelling(sequence, experiment_.toolkit), sequence, clip.truth,
                                  labelled_images(sequence, clip, unpacked)));
  }
}

void Evaluation::run(const track::Setup& setup, const jobs::Selection& selection) const {
  jobs::Work work;
  work.folder = folder_;
  work.settings = {{"benchmark", family(dataset_)},
                   {"runs", std::to_string(experiment_.runs)},
                   {"toolkit", experiment_.toolkit}};
  // In a setting that every folder has, so that one pass is refused in a folder of trials too.
  if (const auto [every, span, step] = experiment_.starts; has_starts())
    work.settings["benchmark"] +=
        faf::format(" with --starts {} --span {} --step {}", every, span, step);
  work.unit = "sequences";
  for (const Job& job : jobs_) {
    if (job.frames > 1) work.unit = "frames";
    std::string name = dataset_.sequences[job.sequence].name;
    if (has_starts()) name += faf::format(" from frame {}", job.start);
    if (experiment_.runs > 1) name += faf::format(", run {}", job.run + 1);
    work.jobs.push_back({name, job.frames, job.frames});
    if (selection.is_whole_run()) check_start(job);
  }
  work.finished = [&](size_t job) { return is_finished(jobs_[job]); };
  work.run = [&](size_t job, const track::Setup& own, const jobs::Step& step) {
    receipts_.make(outputs_of(jobs_[job]), origin_of(jobs_[job]),
                   [&] { do_job(jobs_[job], own, step); });
  };
  if (selection.is_whole_run()) {
    // Now, rather than after hours of tracking.
    std::vector<fs::path> last = {folder_ / kScores, folder_ / kReport};
    if (has_server()) last.push_back(folder_ / kArchive);
    receipts_.check_replaceable(last);
  }
  jobs::run(work, setup, selection);
}

fs::path Evaluation::write_scores(const std::string& json, const std::string& html) const {
  const fs::path files[] = {folder_ / kScores, folder_ / kReport};
  receipts_.make(files, {}, [&] {
    io::write_file(files[0], json);
    io::write_file(files[1], html);
  });
  return files[1];
}

bool Evaluation::has_server() const {
  return !has_starts() && (dataset_.benchmark == Benchmark::kGot10k ||
                           dataset_.benchmark == Benchmark::kTrackingNet);
}

std::optional<fs::path> Evaluation::pack() const {
  if (!has_server()) return std::nullopt;
  const bool got10k = dataset_.benchmark == Benchmark::kGot10k;
  // TrackingNet's server takes one run, and no other text files.
  std::vector<ZipMember> members;
  for (const Job& job : jobs_) {
    const Files files = files_of(job);
    const std::string& name = dataset_.sequences[job.sequence].name;
    if (got10k)
      members.push_back({faf::format("{0}/{0}_{1:03}.txt", name, job.run + 1), files.rows});
    if (job.run > 0) continue;
    members.push_back(got10k ? ZipMember{faf::format("{0}/{0}_time.txt", name), files.seconds}
                             : ZipMember{name + ".txt", files.rows});
  }
  fs::path archive = folder_ / kArchive;
  receipts_.make({&archive, 1}, {}, [&] { write_zip(archive, members); });
  return archive;
}

}  // namespace faf::eval
