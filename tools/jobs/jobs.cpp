#include "tools/jobs/jobs.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>

#include "tools/io/interrupt.h"
#include "tools/io/output_file.h"
#include "tools/io/progress.h"
#include "tools/io/wording.h"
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

// False if it failed.
bool run_job(const Work& work, size_t job, const track::Setup& setup, io::Progress& progress) {
  size_t steps_left = work.jobs[job].steps;
  bool finished = false;
  try {
    work.run(job, setup, [&] {
      if (steps_left == 0) return;
      --steps_left;
      progress.advance();
    });
    finished = true;
  } catch (const std::exception& error) {
    if (io::interrupting_signal() == 0)
      progress.say(faf::format("faftrack: {} failed: {}", work.jobs[job].name, error.what()));
  }
  progress.advance(steps_left);
  return finished;
}

// Returns how many are left undone.
size_t run_jobs(const Work& work, std::span<const size_t> jobs, track::Setup setup,
                std::span<const Options> workers) {
  size_t steps = 0;
  for (const size_t job : jobs) steps += work.jobs[job].steps;
  io::Progress progress(steps, work.unit);
  std::atomic<size_t> next = 0;
  std::atomic<size_t> undone = jobs.size();
  std::vector<std::jthread> threads;
  for (const Options& options : workers) {
    setup.options = options;
    threads.emplace_back([&, setup] {
      for (size_t place = 0; (place = next++) < jobs.size() && io::interrupting_signal() == 0;) {
        if (run_job(work, jobs[place], setup, progress)) --undone;
      }
    });
  }
  threads.clear();
  return undone;
}

void run_waiting(const Work& work, const track::Setup& setup, std::span<const size_t> waiting,
                 Settings settings) {
  const bool on_cpu = setup.options.device.kind == Device::Kind::kCpu;
  const std::vector<Options> workers = plan_workers(setup.options, waiting.size(), usable_cores(),
                                                    on_cpu ? std::vector<int>() : usable_gpus());
  // Options that no job could run with are refused once, and never stamp the folder.
  std::ignore = Tracker(setup.model, workers.front());
  settings["arithmetic"] = arithmetic_of(workers.front());
  stamp(work.folder, settings);

  const size_t undone = run_jobs(work, waiting, setup, workers);
  if (undone == 0) return;
  const std::string counts = faf::format("{} of {}", undone, waiting.size());
  if (io::interrupting_signal() == 0)
    throw std::runtime_error(counts + " jobs failed; the same command tries only those again");
  throw std::runtime_error(
      faf::format("interrupted with {} jobs left; the same command goes on", counts));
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
  if (waiting.size() < mine.size() && !is_stamped(work.folder))
    throw io::file_error(work.folder,
                         "it holds results of unknown settings; choose another folder");
  Settings settings = settings_of(setup);
  settings.insert(work.settings.begin(), work.settings.end());
  // Unless the user chose it, this machine's arithmetic matters only if it has jobs to do.
  const Options& options = setup.options;
  if (options.device.kind != Device::Kind::kAuto || (options.exact_cpu && usable_gpus().empty()))
    settings["arithmetic"] = arithmetic_of(options);
  if (selection.list || waiting.empty()) {
    check_stamp(work.folder, settings);
    if (selection.list) io::write_file("-", listing);
    return;
  }
  run_waiting(work, setup, waiting, settings);
}

}  // namespace faf::jobs
