#include "tools/jobs/workers.h"

#include <doctest/doctest.h>

#include <atomic>
#include <latch>
#include <mutex>

namespace faf::jobs {
namespace {

// As "device/threads" for each worker.
std::string text_of(const std::vector<Options>& workers) {
  std::string text;
  for (const Options& worker : workers) {
    text += worker.device.kind == Device::Kind::kCpu ? "cpu" : std::to_string(worker.device.index);
    text += '/' + std::to_string(worker.threads) + ' ';
  }
  return text;
}

std::string plan(const char* device, int threads, size_t jobs, int cores,
                 const std::vector<int>& gpus = {}) {
  return text_of(
      plan_workers({.device = Device::parse(device), .threads = threads}, jobs, cores, gpus));
}

// Its cards from `first_bad` on fail.
struct Machine {
  int first_bad;
  std::atomic<int> lines = 0;
  Site site = {
      [this](const Options& options) {
        if (options.device.kind == Device::Kind::kCuda && options.device.index >= first_bad)
          throw std::runtime_error("out of memory");
      },
      [this](const std::string&) { ++lines; }};
};

TEST_CASE("jobs get a core each, and share the spare ones") {
  CHECK(plan("auto", 0, 100, 3) == "cpu/1 cpu/1 cpu/1 ");
  CHECK(plan("auto", 0, 3, 8) == "cpu/3 cpu/3 cpu/2 ");
  CHECK(plan("auto", 0, 1, 64) == "cpu/8 ");
  CHECK(plan("cpu", 2, 100, 64, {0, 1}) == "cpu/1 cpu/1 ");
  CHECK_THROWS_AS(plan("cpu", -1, 1, 1), std::invalid_argument);
}

TEST_CASE("a GPU takes several jobs, and all cores decode") {
  CHECK(plan("auto", 0, 100, 4, {0, 2}) == "0/1 2/1 0/1 2/1 ");
  CHECK(plan("auto", 0, 100, 18, {0}) == "0/3 0/3 0/2 0/2 0/2 0/2 0/2 0/2 ");
  CHECK(plan("auto", 0, 1, 8, {1, 2}) == "1/8 ");
  CHECK(plan("auto", 1, 100, 8, {0, 2}) == "0/1 ");
  CHECK(plan("cuda:2", 0, 2, 4, {0, 2}) == "2/2 2/2 ");
}

TEST_CASE("no worker is put on a card that does not work") {
  const int gpus[] = {0, 1};
  Machine bad_second = {1};
  CHECK(text_of(hire_workers({}, 9, 3, gpus, bad_second.site)) == "0/1 0/1 0/1 ");
  CHECK(bad_second.lines == 1);
  Machine all_bad = {0};
  CHECK(text_of(hire_workers({}, 9, 2, gpus, all_bad.site)) == "cpu/1 cpu/1 ");
  CHECK_THROWS_AS(hire_workers({.device = Device::parse("cuda:1")}, 9, 2, gpus, all_bad.site),
                  std::runtime_error);
}

TEST_CASE("a card that fails during a run hands its jobs to the others") {
  const int gpus[] = {0, 1};
  Machine machine = {1};
  std::latch all_have_a_job(4);
  std::mutex mutex;
  std::vector<int> runs(20);
  std::vector<size_t> failed;
  const auto run = [&](size_t job, const Options& worker) {
    if (!all_have_a_job.try_wait()) all_have_a_job.arrive_and_wait();
    machine.site.probe(worker);
    if (job == 7) throw std::runtime_error("a bad video");
    ++runs[job];
  };
  const auto on_failure = [&](size_t job, const std::string&) {
    const std::scoped_lock lock(mutex);
    failed.push_back(job);
  };
  CHECK(work_through(20, plan_workers({}, 20, 4, gpus), machine.site, run, on_failure) == 19);
  CHECK(std::ranges::count(runs, 1) == 19);
  CHECK(failed == std::vector<size_t>{7});
  CHECK(machine.lines == 1);
}

TEST_CASE("when the last card fails, the jobs that are left were not tried") {
  const int gpus[] = {0};
  Machine machine = {1};
  std::string said;
  machine.site.say = [&](const std::string& line) { said = line; };
  const auto run = [&](size_t job, const Options& worker) {
    if (job == 2) machine.first_bad = 0;
    machine.site.probe(worker);
  };
  int failed = 0;
  const auto on_failure = [&](size_t /*job*/, const std::string& /*cause*/) { ++failed; };
  CHECK(work_through(5, plan_workers({}, 5, 1, gpus), machine.site, run, on_failure) == 2);
  CHECK(failed == 0);
  CHECK(said == "faftrack: 3 of 5 jobs were not tried, as no GPU works any more");
}

}  // namespace
}  // namespace faf::jobs
