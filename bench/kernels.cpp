// Each kernel at the tracker's own sizes. Its answer is checked before it is timed.
#include "bench/bench.h"
#include "bench/roofline.h"
#include "tests/cases/cases.h"
#include "tests/libraries/library_backend.h"

namespace faf::bench {
namespace {

void time_case(benchmark::State& state, runtime::Backend& backend, const cases::Case& a_case,
               double least_tolerance) {
  cases::Rig rig(backend, a_case);
  if (const std::string fault = rig.run_and_check(least_tolerance); !fault.empty())
    throw std::runtime_error(fault);
  time_plan(state, backend, rig.plan);
  state.counters.insert({{kFlops, rig.flops},
                         {kBytes, rig.bytes},
                         {kLeastSeconds, least_seconds(backend, rig.flops, rig.bytes)}});
}

bool libraries_cover(const cases::Case& a_case) {
  ops::cpu::ThreadPool pool(1);
  const auto host = runtime::make_cpu_backend(pool, ops::cpu::ConvArithmetic::kFloat);
  return libraries::covers(cases::Rig(*host, a_case).plan.steps()[0].op);
}

void add_case(const cases::Case& a_case) {
  const auto add_row = [&](const std::string& device, const BackendSource& backend) {
    const double tolerance = device.starts_with("cuDNN") ? libraries::kTolerance : 0;
    return add(a_case.name, device,
               [=](benchmark::State& state) { time_case(state, *backend(), a_case, tolerance); });
  };
  for_each_cpu_backend(1, a_case.name.starts_with("conv/"), add_row);
  // A fixed count, since every trial count would set the case up again, cuDNN's search included.
  for_each_gpu_backend(has_gpu() && libraries_cover(a_case),
                       [&](const auto&... row) { add_row(row...)->Iterations(25); });
}

}  // namespace

void add_kernels() {
  using namespace cases;
  for (const Cases& group :
       {image_cases(), stem_cases(), conv_cases(), score_cases(), learning_cases(), prroi_cases(),
        linear_cases(), refine_cases(), vote_cases(), histogram_cases()}) {
    for (const Case& a_case : group) {
      if (a_case.timed) add_case(a_case);
    }
  }
}

}  // namespace faf::bench
