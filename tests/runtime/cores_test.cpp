#include "runtime/cores.h"

#include <doctest/doctest.h>

#include <fstream>
#include <map>

#include "tests/runtime/folder.h"

namespace faf::runtime {
namespace {

int cores_with(const std::map<std::string, std::string>& files) {
  const Folder root;
  for (const auto& [name, text] : files) {
    const auto path = root.folder / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }
  return usable_cores(root.folder);
}

TEST_CASE("the thread count follows the CPU quota") {
  const int all = cores_with({});
  const std::string groups = "proc/self/cgroup";
  CHECK(all >= 1);
  CHECK(cores_with({{groups, "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}) == all);
  CHECK(cores_with({{groups, "0::/\n"}, {"sys/fs/cgroup/cpu.max", "50000 100000\n"}}) == 1);
  CHECK(cores_with({{groups, "0::/a/b\n"},
                    {"sys/fs/cgroup/a/cpu.max", "150000 100000\n"},
                    {"sys/fs/cgroup/a/b/cpu.max", "900000 100000\n"}}) == 1);
  for (const auto& [quota, cores] : {std::pair{"100000", 1}, {"-1", all}}) {
    CHECK(cores_with({{groups, "5:cpuset:/\n4:cpu,cpuacct:/docker/x\n"},
                      {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota},
                      {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}) == cores);
  }
}

}  // namespace
}  // namespace faf::runtime
