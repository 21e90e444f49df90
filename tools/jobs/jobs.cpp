#include "tools/jobs/jobs.h"

#include <algorithm>
#include <atomic>
#include <numeric>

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

struct Undone {
  size_t failed, untried;
};

Undone run_jobs(const Work& work, std::span<const size_t> jobs, const track::Setup& setup,
                const std::vector<Options>& workers, Site site) {
  std::vector<size_t> steps_left;
  for (const size_t job : jobs) steps_left.push_back(work.jobs[job].steps);
  io::Progress progress(std::reduce(steps_left.begin(), steps_left.end()), work.unit);
  site.say = [&](const std::string& line) { progress.say(line); };
  const auto advance = [&](size_t place, size_t steps) {
    steps = std::min(steps, steps_left[place]);
    steps_left[place] -= steps;
    progress.advance(steps);
  };
  const auto run = [&](size_t place, const Options& worker) {
    track::Setup own = setup;
    own.options = worker;
    work.run(jobs[place], own, [&] { advance(place, 1); });
    advance(place, SIZE_MAX);
  };
  std::atomic<size_t> failed = 0;
  const auto on_failure = [&](size_t place, const std::string& cause) {
    ++failed;
    progress.say(faf::format("faftrack: {} failed: {}", work.jobs[jobs[place]].name, cause));
    advance(place, SIZE_MAX);
  };
  const size_t finished = work_through(jobs.size(), workers, site, run, on_failure);
  return {failed, jobs.size() - finished - failed};
}

void run_waiting(const Work& work, const track::Setup& setup, std::span<const size_t> waiting,
                 Settings settings) {
  const bool on_cpu = setup.options.device.kind == Device::Kind::kCpu;
  const Site site = {[&](const Options& options) { std::ignore = Tracker(setup.model, options); },
                     io::say};
  // Options that no job could run with are refused here, once, and never stamp the folder.
  const std::vector<Options> workers =
      hire_workers(setup.options, waiting.size(), usable_cores(),
                   on_cpu ? std::vector<int>() : usable_gpus(), site);
  settings["arithmetic"] = arithmetic_of(workers.front());
  stamp(work.folder, settings, setup.options.exact_cpu);

  const auto [failed, untried] = run_jobs(work, waiting, setup, workers, site);
  const size_t undone = failed + untried;
  if (undone == 0) return;
  const std::string counts = faf::format("{} of {}", undone, waiting.size());
  if (io::interrupting_signal() != 0)
    throw std::runtime_error(
        faf::format("interrupted with {} jobs left; the same command goes on", counts));
  if (untried == 0)
    throw std::runtime_error(counts + " jobs failed; the same command tries only those again");
  throw std::runtime_error(faf::format(
      "{} jobs are left, of which {} failed; the same command goes on when a GPU works. A folder "
      "keeps one arithmetic, so the CPU needs another --out",
      counts, failed));
}

}  // namespace

void run(const Work& work, const track::Setup& chosen, const Selection& selection) {
  const std::optional<track::Setup> earlier = earlier_releases_setup(work.folder, chosen);
  const track::Setup& setup = earlier ? *earlier : chosen;
  const std::vector<size_t> mine = jobs_of(selection.shard.value_or(Shard()), work.jobs);
  std::vector<size_t> waiting;
  std::string listing;
  for (const size_t job : mine) {
    const bool finished = work.finished(job);
    io::throw_if_interrupted();
    if (!finished) waiting.push_back(job);
    listing += (finished ? "finished\t" : "waiting\t") + io::one_line(work.jobs[job].name) + '\n';
  }

  // Only now, as another shard stamps the folder before it finishes a job.
  if (waiting.size() < mine.size() && !is_stamped(work.folder))
    throw io::file_error(work.folder,
                         "it holds results of unknown settings; choose another folder");
  Settings settings = settings_of(setup);
  settings.insert(work.settings.begin(), work.settings.end());
  if (earlier) settings.erase("version");
  // Unless the user chose it, this machine's arithmetic matters only if it has jobs to do.
  const Options& options = setup.options;
  const bool exact = options.exact_cpu || is_stamped_exact(work.folder);
  if (options.device.kind != Device::Kind::kAuto || (exact && usable_gpus().empty()))
    settings["arithmetic"] = arithmetic_of(options);
  check_stamp(work.folder, settings);
  if (selection.list) return io::write_file("-", listing);
  if (earlier)
    io::say(work.folder.string() + ": it keeps an earlier release's model and parameters");
  if (!waiting.empty()) run_waiting(work, setup, waiting, settings);
}

}  // namespace faf::jobs
