// Tracks a data set's sequences into a folder that its toolkit or server reads.
#pragma once

#include <optional>

#include "tools/eval/dataset.h"
#include "tools/eval/starts.h"
#include "tools/eval/trial.h"
#include "tools/jobs/jobs.h"
#include "tools/jobs/receipt.h"

namespace faf::eval {

struct Experiment {
  size_t runs = 1;  // Run n has the setup's seed plus n.
  // pysot, pytracking and got10k differ in some names, where times go, and on Tiger1's start.
  std::string toolkit = "pysot";
  Starts starts;
};

class Evaluation {
 public:
  // An empty folder means results/BENCHMARK.
  Evaluation(Dataset dataset, const fs::path& folder, Experiment experiment);
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;

  const fs::path& folder() const { return folder_; }

  // Prints what would be tracked, and throws at a broken sequence. Videos' labelled frames go
  // into that folder, unless it is empty.
  void describe(const fs::path& unpacked) const;
  // Does the selection's jobs that are not finished. Throws at the end if any failed.
  void run(const track::Setup& setup, const jobs::Selection& selection) const;
  // Once all are finished: scores.json and report.html. Gives the report's path.
  fs::path write_scores(const std::string& json, const std::string& html) const;
  // Likewise the archive for the benchmark's server, if it has one.
  std::optional<fs::path> pack() const;

 private:
  struct Job {
    size_t sequence, run;
    size_t start;
    size_t frames;  // A cheap guess, in one pass.
  };
  struct Files {
    fs::path rows;
    fs::path seconds = {};  // Not every run has times.
  };

  bool has_starts() const { return row_format_ == RowFormat::kJsonLines; }
  bool has_resets() const { return row_format_ == RowFormat::kVotResets; }
  void add_jobs(size_t sequence);
  Clip clip_of(const Sequence& sequence) const;
  Files files_of(const Job& job) const;
  std::vector<fs::path> outputs_of(const Job& job) const;
  jobs::Origin origin_of(const Job& job) const;
  bool is_finished(const Job& job) const;
  bool has_server() const;
  void check_start(const Job& job) const;
  void do_job(const Job& job, track::Setup setup, const jobs::Step& step) const;

  Dataset dataset_;
  fs::path folder_;
  Experiment experiment_;
  RowFormat row_format_ = RowFormat::kBoxes;
  std::vector<Job> jobs_;
  std::vector<std::shared_ptr<jobs::Footage>> footage_;  // Of each sequence.
  jobs::Receipts receipts_;
};

}  // namespace faf::eval
