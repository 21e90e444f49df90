// What the benchmarks share: the devices at hand, and how a result is labelled.
#pragma once

#include <benchmark/benchmark.h>

#include <string>

#include "tests/cases/has_gpu.h"

namespace faf::bench {

inline constexpr double kFrameBudgetMs = 1000.0 / 45;

// Counters that the table turns into a rate. Both count one run.
inline constexpr const char* kFlops = "flops";
inline constexpr const char* kBytes = "bytes";
// How many runs an iteration holds, if more than one.
inline constexpr const char* kRuns = "runs";
// The least time that the device's roofline allows a run.
inline constexpr const char* kLeastSeconds = "least";

// The name is "what | device", which the table prints as two columns. An exception fails that row
// alone.
template <class Function>
benchmark::internal::Benchmark* add(const std::string& what, const std::string& device,
                                    const Function& function, bool times_itself = false) {
  const auto guarded = [function](benchmark::State& state) {
    try {
      function(state);
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
    }
  };
  auto* const row = benchmark::RegisterBenchmark((what + " | " + device).c_str(), guarded);
  return (times_itself ? row->UseManualTime() : row->UseRealTime())->Unit(benchmark::kMillisecond);
}

// Times a plan whose answer has been checked.
void time_plan(benchmark::State& state, runtime::Backend& backend, const runtime::Plan& plan);

// Calls add_row(device's label, how to get its back end) for the GPU and the libraries on it.
using BackendSource = std::function<std::shared_ptr<runtime::Backend>()>;
void for_each_gpu_backend(
    bool with_libraries,
    const std::function<void(const std::string&, const BackendSource&)>& add_row);
// Likewise for each arithmetic that is worth timing on this CPU.
void for_each_cpu_backend(
    int threads, bool with_int8,
    const std::function<void(const std::string&, const BackendSource&)>& add_row);

void add_kernels();
void add_networks();
void add_frames();
void add_profile();

}  // namespace faf::bench
