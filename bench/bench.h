// What the benchmarks share: the devices at hand, and how a result is labelled.
#pragma once

#include <benchmark/benchmark.h>

#include <string>

namespace faf::bench {

inline constexpr double kFrameBudgetMs = 1000.0 / 45;

// Counters that the table turns into a rate. Both count one run.
inline constexpr const char* kFlops = "flops";
inline constexpr const char* kBytes = "bytes";
// How many runs an iteration holds, if more than one.
inline constexpr const char* kRuns = "runs";

// The name is "what | device", which the table prints as two columns. An exception fails that row
// alone.
template <class Function>
benchmark::internal::Benchmark* add(const std::string& what, const std::string& device,
                                    Function function) {
  const auto guarded = [function](benchmark::State& state) {
    try {
      function(state);
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
    }
  };
  return benchmark::RegisterBenchmark((what + " | " + device).c_str(), guarded)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

void add_kernels();
void add_frames();

}  // namespace faf::bench
