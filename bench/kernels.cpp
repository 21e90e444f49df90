// Each kernel at the tracker's own sizes. Its answer is checked before it is timed.
#include "bench/bench.h"
#include "runtime/backends/backends.h"
#include "tests/cases/cases.h"
#include "tests/libraries/library_backend.h"

namespace faf::bench {
namespace {

using ops::cpu::ConvArithmetic;

// One graph launch costs as much as a small kernel, so a plan repeats its ops.
constexpr int kRepeats = 8;

void time_case(benchmark::State& state, runtime::Backend& backend, const cases::Case& a_case,
               double least_tolerance = 0) {
  cases::Rig rig(backend, a_case);
  if (const std::string fault = rig.run_and_check(least_tolerance); !fault.empty()) {
    state.SkipWithError(fault.c_str());
    return;
  }
  runtime::Plan repeated;
  for (int i = 0; i < kRepeats; ++i) {
    for (const runtime::Step& step : rig.plan.steps()) repeated.add(step);
  }
  const runtime::Program program = backend.compile(repeated);
  program();
  backend.wait();
  for ([[maybe_unused]] const auto iteration : state) {
    program();
    backend.wait();
  }
  state.counters = {{kRuns, kRepeats}, {kFlops, rig.flops}, {kBytes, rig.bytes}};
}

void add_on_cpu(const cases::Case& a_case, ConvArithmetic arithmetic, const std::string& label) {
  add(a_case.name, label, [=](benchmark::State& state) {
    ops::cpu::ThreadPool pool(1);
    time_case(state, *runtime::make_cpu_backend(pool, arithmetic), a_case);
  });
}

// A fixed count, since every trial count would set the case up again, cuDNN's search included.
void add_on_gpu(const cases::Case& a_case) {
  constexpr int kIterations = 25;
  add(a_case.name, "cuda", [=](benchmark::State& state) {
    time_case(state, *runtime::make_cuda_backend(0), a_case);
  })->Iterations(kIterations);
  ops::cpu::ThreadPool pool(1);
  const auto host = runtime::make_cpu_backend(pool, ConvArithmetic::kFloat);
  if (!libraries::available() || !libraries::covers(cases::Rig(*host, a_case).plan.steps()[0].op))
    return;
  add(a_case.name, "cuDNN, cuBLAS (unfused)", [=](benchmark::State& state) {
    time_case(state, libraries::backend(), a_case, libraries::kTolerance);
  })->Iterations(kIterations);
}

}  // namespace

void add_kernels() {
  using namespace cases;
  const bool has_gpu = runtime::first_supported_gpu() == 0;
  for (const Cases& group : {image_cases(), conv_cases(), max_pool_cases(), score_cases(),
                             learning_cases(), prroi_cases(), linear_cases(), vote_cases()}) {
    for (const Case& a_case : group) {
      if (!a_case.timed) continue;
      if (a_case.name.starts_with("conv/") && ops::cpu::int8_is_faster())
        add_on_cpu(a_case, ConvArithmetic::kInt8, "cpu int8, 1 thread");
      add_on_cpu(a_case, ConvArithmetic::kFloat, "cpu float, 1 thread");
      if (has_gpu) add_on_gpu(a_case);
    }
  }
}

}  // namespace faf::bench
