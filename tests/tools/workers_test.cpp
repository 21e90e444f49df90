#include "tools/jobs/workers.h"

#include <doctest/doctest.h>

namespace faf::jobs {
namespace {

// As "device/threads" for each worker.
std::string plan(const char* device, int threads, size_t jobs, int cores,
                 const std::vector<int>& gpus = {}) {
  std::string text;
  for (const Options& worker :
       plan_workers({.device = Device::parse(device), .threads = threads}, jobs, cores, gpus)) {
    text += worker.device.kind == Device::Kind::kCpu ? "cpu" : std::to_string(worker.device.index);
    text += '/' + std::to_string(worker.threads) + ' ';
  }
  return text;
}

TEST_CASE("jobs get a core each, and share the spare ones") {
  CHECK(plan("auto", 0, 100, 3) == "cpu/1 cpu/1 cpu/1 ");
  CHECK(plan("auto", 0, 3, 8) == "cpu/3 cpu/3 cpu/2 ");
  CHECK(plan("auto", 0, 1, 64) == "cpu/8 ");
  CHECK(plan("cpu", 2, 100, 64, {0, 1}) == "cpu/1 cpu/1 ");
  CHECK_THROWS_AS(plan("cpu", -1, 1, 1), std::invalid_argument);
}

TEST_CASE("jobs get a usable GPU each") {
  CHECK(plan("auto", 0, 100, 8, {0, 2}) == "0/4 2/4 ");
  CHECK(plan("auto", 0, 1, 8, {1, 2}) == "1/8 ");
  CHECK(plan("auto", 1, 100, 8, {0, 2}) == "0/1 ");
  CHECK(plan("cuda:2", 0, 100, 4, {0, 2}) == "2/4 ");
}

}  // namespace
}  // namespace faf::jobs
