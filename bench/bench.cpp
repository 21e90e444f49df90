#include "bench/bench.h"

#include "tests/libraries/library_backend.h"

namespace faf::bench {

void time_plan(benchmark::State& state, runtime::Backend& backend, const runtime::Plan& plan) {
  // One graph launch costs as much as a small kernel, so a plan repeats its ops.
  constexpr int kRepeats = 8;
  runtime::Plan repeated;
  for (int i = 0; i < kRepeats; ++i) {
    for (const runtime::Step& step : plan.steps()) repeated.add(step);
  }
  const runtime::Program program = backend.compile(repeated);
  program();
  backend.wait();
  for ([[maybe_unused]] const auto iteration : state) {
    program();
    backend.wait();
  }
  state.counters[kRuns] = kRepeats;
}

void for_each_gpu_backend(
    bool with_libraries,
    const std::function<void(const std::string&, const BackendSource&)>& add_row) {
  if (!has_gpu()) return;
  add_row("cuda", [] { return runtime::make_cuda_backend(0, {.tune = true}); });
  if (!with_libraries || !libraries::available()) return;
  for (const libraries::Fusion fusion : {libraries::kFused, libraries::kUnfused}) {
    add_row(fusion == libraries::kFused ? "cuDNN, cuBLAS, fused" : "cuDNN, cuBLAS, unfused", [=] {
      return std::shared_ptr<runtime::Backend>(&libraries::backend(fusion), [](auto*) {});
    });
  }
}

void for_each_cpu_backend(
    int threads, bool with_int8,
    const std::function<void(const std::string&, const BackendSource&)>& add_row) {
  using ops::cpu::ConvArithmetic;
  for (const ConvArithmetic arithmetic : {ConvArithmetic::kInt8, ConvArithmetic::kFloat}) {
    const bool int8 = arithmetic == ConvArithmetic::kInt8;
    if (int8 && !(with_int8 && ops::cpu::int8_is_faster())) continue;
    add_row(std::string(int8 ? "cpu int8, " : "cpu float, ") + std::to_string(threads) +
                (threads == 1 ? " thread" : " threads"),
            [=] {
              auto pool = std::make_shared<ops::cpu::ThreadPool>(threads);
              return std::shared_ptr<runtime::Backend>(
                  runtime::make_cpu_backend(*pool, arithmetic).release(),
                  [pool](runtime::Backend* backend) { delete backend; });
            });
  }
}

}  // namespace faf::bench
