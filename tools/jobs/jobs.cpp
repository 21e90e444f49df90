#include "tools/jobs/jobs.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>

#include "tools/io/file.h"
#include "tools/io/interrupt.h"
#include "tools/io/output_file.h"
#include "tools/io/progress.h"
#include "tools/io/text.h"
#include "tools/jobs/workers.h"

namespace faf::jobs {
namespace {

// Longest first, so that no long job is left to run alone at the end.
std::vector<size_t> jobs_of(const Shard& shard, const std::vector<Job>& jobs) {
  std::vector<size_t> order(jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t job) { return jobs[job].length; });
  std::vector<size_t> mine;
  for (size_t place = 0; place < order.size(); ++place) {
    if (shard.has(place)) mine.push_back(order[place]);
  }
  return mine;
}

class Pool {
 public:
  Pool(const Work& work, std::span<const size_t> waiting)
      : work_(work),
        waiting_(waiting),
        progress_(std::transform_reduce(waiting.begin(), waiting.end(), size_t{0}, std::plus(),
                                        [&](size_t job) { return work.jobs[job].steps; }),
                  work.unit) {}

  // Returns how many jobs finished.
  size_t run(const track::Setup& setup, std::span<const Options> workers) {
    std::vector<std::jthread> threads;
    for (const Options& options : workers) {
      track::Setup own = setup;
      own.options = options;
      threads.emplace_back([this, own] { serve(own); });
    }
    threads.clear();
    return finished_;
  }

 private:
  void serve(const track::Setup& setup) {
    for (size_t place = 0; (place = next_++) < waiting_.size() && io::interrupting_signal() == 0;) {
      const Job& job = work_.jobs[waiting_[place]];
      size_t steps_left = job.steps;
      const Step step = [&] {
        if (steps_left == 0) return;
        --steps_left;
        progress_.advance();
      };
      try {
        work_.run(waiting_[place], setup, step);
        ++finished_;
      } catch (const std::exception& error) {
        if (io::interrupting_signal() == 0)
          progress_.say("faftrack: " + job.name + " failed: " + error.what());
      }
      progress_.advance(steps_left);
    }
  }

  const Work& work_;
  std::span<const size_t> waiting_;
  io::Progress progress_;
  std::atomic<size_t> next_ = 0;
  std::atomic<size_t> finished_ = 0;
};

void run_waiting(const Work& work, const track::Setup& setup, std::span<const size_t> waiting,
                 Settings settings) {
  const bool on_cpu = setup.options.device.kind == Device::Kind::kCpu;
  const std::vector<Options> workers = plan_workers(setup.options, waiting.size(), usable_cores(),
                                                    on_cpu ? std::vector<int>() : usable_gpus());
  // Options that no job could run with are refused once, and never stamp the folder.
  std::ignore = Tracker(setup.model, workers.front());
  settings["arithmetic"] = arithmetic_of(workers.front());
  Stamp(work.folder).claim(settings);

  const size_t undone = waiting.size() - Pool(work, waiting).run(setup, workers);
  if (undone == 0) return;
  const std::string counts = std::to_string(undone) + " of " + std::to_string(waiting.size());
  throw std::runtime_error(io::interrupting_signal() == 0
                               ? counts + " jobs failed; the same command tries only those again"
                               : "interrupted with " + counts +
                                     " jobs left; the same command goes on");
}

}  // namespace

void run(const Work& work, const track::Setup& setup, const Selection& selection) {
  const std::vector<size_t> mine = jobs_of(selection.shard.value_or(Shard()), work.jobs);
  std::vector<size_t> waiting;
  std::string listing;
  for (const size_t job : mine) {
    const bool finished = work.finished(job);
    if (!finished) waiting.push_back(job);
    listing += (finished ? "finished\t" : "waiting\t") + io::one_line(work.jobs[job].name) + '\n';
  }

  // Only now, as another shard stamps the folder before it finishes a job.
  const Stamp stamp(work.folder);
  if (waiting.size() < mine.size() && !stamp.exists())
    throw io::file_error(work.folder,
                         "it holds results of unknown settings; choose another folder");
  Settings settings = settings_of(setup);
  settings.insert(work.settings.begin(), work.settings.end());
  // Unless the user chose it, this machine's arithmetic matters only if it has jobs to do.
  const Options& options = setup.options;
  if (options.device.kind != Device::Kind::kAuto || (options.exact_cpu && usable_gpus().empty()))
    settings["arithmetic"] = arithmetic_of(options);
  if (selection.list || waiting.empty()) {
    stamp.check(settings);
    if (selection.list) io::write_file("-", listing);
    return;
  }
  run_waiting(work, setup, waiting, settings);
}

}  // namespace faf::jobs
