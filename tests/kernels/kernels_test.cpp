// Every kernel against its reference, on every device.
#include <hwy/targets.h>

#include <algorithm>

#include "tests/cases/cases.h"
#include "tests/devices.h"
#include "tests/libraries/library_backend.h"

namespace faf::cases {
namespace {

using ops::cpu::ConvArithmetic;

std::vector<Values> check_on(runtime::Backend& backend, const Case& a_case, bool gated = true) {
  Rig rig(backend, a_case, gated);
  const std::string fault = rig.run_and_check();
  CHECK_MESSAGE(fault.empty(), fault, " on ", backend.name());
  return rig.outputs();
}

std::vector<Values> check_on_cpu(const Case& a_case, int threads, ConvArithmetic arithmetic) {
  ops::cpu::ThreadPool pool(threads);
  return check_on(*runtime::make_cpu_backend(pool, arithmetic), a_case);
}

void check_on_every_instruction_set(const Cases& cases) {
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (const Case& a_case : cases) {
    for (const ConvArithmetic arithmetic : {ConvArithmetic::kFloat, ConvArithmetic::kInt8}) {
      if (arithmetic == ConvArithmetic::kInt8 && !a_case.name.starts_with("conv/")) continue;
      const std::vector<Values> alone = check_on_cpu(a_case, 1, arithmetic);
      const std::vector<Values> shared = check_on_cpu(a_case, 5, arithmetic);
      for (size_t i = 0; i < alone.size(); ++i) {
        CHECK_MESSAGE(relative_error(shared[i], alone[i]) == 0, a_case.name,
                      " depends on the threads");
      }
      // The slow sets that no current machine picks get the small cases only.
      for (size_t i = 1; i < targets.size(); ++i) {
        if (a_case.timed && targets[i] > HWY_AVX2) continue;
        hwy::SetSupportedTargetsForTest(targets[i]);
        check_on_cpu(a_case, 2, arithmetic);
        hwy::SetSupportedTargetsForTest(0);
      }
    }
  }
}

void check_on_gpu(const Cases& cases) {
  if (skipped(!has_gpu(), "there is no GPU")) return;
  for (const Case& a_case : cases) check_on(*runtime::make_cuda_backend(0), a_case);
}

#define FAF_KERNEL_TEST(name, cases)                                  \
  TEST_CASE("CPU " name) { check_on_every_instruction_set(cases()); } \
  TEST_CASE("CUDA " name* doctest::test_suite("gpu")) { check_on_gpu(cases()); }

FAF_KERNEL_TEST("image", image_cases)
FAF_KERNEL_TEST("convolution", conv_cases)
FAF_KERNEL_TEST("max-pool", max_pool_cases)
FAF_KERNEL_TEST("linear", linear_cases)
FAF_KERNEL_TEST("score", score_cases)
FAF_KERNEL_TEST("RoI pooling", prroi_cases)
FAF_KERNEL_TEST("voting", vote_cases)
FAF_KERNEL_TEST("learning", learning_cases)

TEST_CASE("CUDA agrees with cuDNN and cuBLAS" * doctest::test_suite("hardware")) {
  if (skipped(!has_gpu(), "there is no GPU")) return;
  if (skipped(!libraries::available(), "the build found no cuDNN and cuBLAS")) return;
  for (const Cases& cases : {conv_cases(), max_pool_cases(), linear_cases()}) {
    for (const Case& a_case : cases) {
      const Rig oracle(libraries::backend(), a_case, false);
      if (!libraries::covers(oracle.plan.steps()[0].op)) continue;
      oracle.backend.compile(oracle.plan)();
      const std::vector<Values> theirs = oracle.outputs();
      const std::vector<Values> ours = check_on(*runtime::make_cuda_backend(0), a_case, false);
      for (size_t i = 0; i < ours.size(); ++i) {
        CHECK_MESSAGE(relative_error(ours[i], theirs[i]) < libraries::kTolerance, a_case.name);
      }
    }
  }
}

TEST_CASE("an op that breaks its contract is refused by name") {
  float memory = 0;
  const ops::Map map = {&memory, 8, 8, 16};
  const ops::OctaveKernel kernel = {3, 1, {{&memory}}};
  runtime::Plan plan;
  CHECK_NOTHROW(plan.add("", ops::OctaveConv{{}, {map}, kernel, {map}, &memory}));
  CHECK_THROWS_WITH(
      plan.add("", ops::OctaveConv{{}, {map}, kernel, {{&memory, 4, 8, 16}}, &memory}),
      "octave convolution: the output's size does not follow from the input's");
  CHECK_THROWS_WITH(
      plan.add("", ops::OctaveConv{{}, {{&memory, 8, 8, 24}}, kernel, {map}, &memory}),
      "octave convolution: input channels must be a multiple of 16");
  CHECK_THROWS_WITH(plan.add("", ops::MaxPool{{}, map, map}),
                    "max-pool: the output must be half the input's size");
}

}  // namespace
}  // namespace faf::cases
