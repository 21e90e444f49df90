// Runs the benchmarks and prints them as a Markdown table. Google Benchmark's flags apply, and
// --avx2 holds the CPU to that set.
#include <cmath>
#include <cstdio>

#include "bench/bench.h"
#include "faf/tracker.h"

namespace faf::bench {
namespace {

class Table final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override {
    for (const std::string& device : describe_devices()) std::printf("- %s\n", device.c_str());
    std::printf("\n| %-76s | %12s | %14s | %10s | Note |\n", "What | Device", "Time", "Rate",
                "Of 22.2 ms");
    std::printf("|---|---|--:|--:|--:|---|\n");
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) print(run);
    std::fflush(stdout);
  }

  bool failed() const { return failed_; }

 private:
  void print(const Run& run) {
    const std::string name =
        run.run_name.function_name + (run.aggregate_name.empty() ? "" : ", " + run.aggregate_name);
    if (!error_of(run).empty()) {
      std::printf("| %-76s | FAILED: %s | | | |\n", name.c_str(), error_of(run).c_str());
      failed_ = true;
      return;
    }
    const auto counter = [&](const char* key, double otherwise) {
      return run.counters.contains(key) ? run.counters.at(key).value : otherwise;
    };
    const double ms = run.GetAdjustedRealTime() / counter(kRuns, 1);
    std::pair<double, const char*> rate = {1000 / ms, "a second"};
    if (counter(kBytes, 0) > 0) rate = {counter(kBytes, 0) / ms / 1e6, "GB/s"};
    if (counter(kFlops, 0) > 0) rate = {counter(kFlops, 0) / ms / 1e6, "GFLOP/s"};
    std::string note = run.report_label;
    if (const double least = counter(kLeastSeconds, 0); least > 0)
      note = std::to_string(std::lround(1e5 * least / ms)) + "% of the roofline";
    std::printf("| %-76s | %9.4f ms | %6.1f %-8s | %8.3f %% | %s |\n", name.c_str(), ms, rate.first,
                rate.second, 100 * ms / kFrameBudgetMs, note.c_str());
  }

  // The field was renamed in Google Benchmark 1.8.
  template <class AnyRun>
  static const std::string& error_of(const AnyRun& run) {
    if constexpr (requires { run.skip_message; }) {
      return run.skip_message;
    } else {
      return run.error_message;
    }
  }

  bool failed_ = false;
};

}  // namespace
}  // namespace faf::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc == 2 && argv[1] == std::string_view("--avx2")) {
    faf::limit_cpu(faf::CpuInstructions::kAvx2);
  } else if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 1;
  }
  try {
    faf::bench::add_kernels();
    faf::bench::add_networks();
    faf::bench::add_profile();
    faf::bench::add_frames();
    faf::bench::Table table;
    benchmark::RunSpecifiedBenchmarks(&table);
    return table.failed() ? 1 : 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 1;
  }
}
