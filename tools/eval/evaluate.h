// Tracks a data set's sequences into a folder that its toolkit or server reads.
#pragma once

#include <optional>

#include "tools/eval/dataset.h"
#include "tools/jobs/jobs.h"

namespace faf::eval {

class Evaluation {
 public:
  // An empty folder means results/BENCHMARK. Run n has the setup's seed plus n. The toolkits,
  // pysot, pytracking and got10k, differ in some names, where times go, and on Tiger1's start.
  Evaluation(Dataset dataset, const fs::path& folder, size_t runs, std::string toolkit);

  const fs::path& folder() const { return folder_; }

  // Prints what would be tracked, and throws at a broken sequence.
  void describe() const;
  // Does the selection's jobs that are not finished. Throws at the end if any failed.
  void run(const track::Setup& setup, const jobs::Selection& selection) const;
  // Once all are finished: the archive for the benchmark's server, if it has one.
  std::optional<fs::path> pack() const;

 private:
  struct Files {
    fs::path rows, seconds;  // Not every run has times.
  };

  Clip clip_of(const Sequence& sequence) const { return open_clip(sequence, toolkit_ != "got10k"); }
  Files files_of(size_t job) const;
  const Sequence& sequence_of(size_t job) const { return dataset_.sequences[job / runs_]; }
  size_t job_count() const { return dataset_.sequences.size() * runs_; }
  void check_start(size_t job) const;
  void do_job(size_t job, track::Setup setup, size_t steps, const jobs::Step& step) const;

  Dataset dataset_;
  fs::path folder_;
  size_t runs_;
  std::string toolkit_;
};

}  // namespace faf::eval
