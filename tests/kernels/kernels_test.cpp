// Every kernel against its reference, on every device.
#include <hwy/targets.h>

#include <algorithm>
#include <set>

#include "kernels/cpu/instructions.h"
#include "tests/cases/cases.h"
#include "tests/devices.h"
#include "tests/libraries/library_backend.h"

namespace faf::cases {
namespace {

using ops::cpu::ConvArithmetic;

// For slow hosts: qemu, and the emulator's monitor.
bool small_cases_only() { return std::getenv("FAF_SMALL_CASES") != nullptr; }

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

void check_on_lesser_instruction_sets(const Case& a_case, ConvArithmetic arithmetic) {
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (const int64_t target : targets) {
    // The slow sets that no current machine picks get the small cases only.
    if (a_case.timed && HWY_ARCH_X86 && target > HWY_AVX2) continue;
    hwy::SetSupportedTargetsForTest(target);
    if (target != targets[0]) check_on_cpu(a_case, 2, arithmetic);
    ops::cpu::allow_dot_products(false);
    if (arithmetic == ConvArithmetic::kInt8) check_on_cpu(a_case, 2, arithmetic);
    ops::cpu::allow_dot_products(true);
  }
  hwy::SetSupportedTargetsForTest(0);
}

void check_on_every_instruction_set(const Cases& cases) {
  for (const Case& a_case : cases) {
    if (a_case.timed && small_cases_only()) continue;
    for (const ConvArithmetic arithmetic : {ConvArithmetic::kFloat, ConvArithmetic::kInt8}) {
      if (arithmetic == ConvArithmetic::kInt8 && !a_case.name.starts_with("conv/")) continue;
      const std::vector<Values> alone = check_on_cpu(a_case, 1, arithmetic);
      const std::vector<Values> shared = check_on_cpu(a_case, 5, arithmetic);
      for (size_t i = 0; i < alone.size(); ++i) {
        CHECK_MESSAGE(relative_error(shared[i], alone[i]) == 0, a_case.name,
                      " depends on the threads");
      }
      check_on_lesser_instruction_sets(a_case, arithmetic);
    }
  }
}

void check_on_gpu(const Cases& cases) {
  if (skipped(!has_gpu(), "there is no GPU")) return;
  for (const Case& a_case : cases) {
    if (!a_case.timed || !small_cases_only()) check_on(*runtime::make_cuda_backend(0), a_case);
  }
}

#define FAF_KERNEL_TEST(name, cases)                                  \
  TEST_CASE("CPU " name) { check_on_every_instruction_set(cases()); } \
  TEST_CASE("CUDA " name* doctest::test_suite("gpu")) { check_on_gpu(cases()); }

FAF_KERNEL_TEST("image", image_cases)
FAF_KERNEL_TEST("convolution", conv_cases)
FAF_KERNEL_TEST("stem", stem_cases)
FAF_KERNEL_TEST("linear", linear_cases)
FAF_KERNEL_TEST("score", score_cases)
FAF_KERNEL_TEST("RoI pooling", prroi_cases)
FAF_KERNEL_TEST("refinement", refine_cases)
FAF_KERNEL_TEST("voting", vote_cases)
FAF_KERNEL_TEST("learning", learning_cases)
FAF_KERNEL_TEST("histogram", histogram_cases)

TEST_CASE("CUDA tiles" * doctest::test_suite("gpu")) {
  if (skipped(!has_gpu(), "there is no GPU")) return;
  for (const Case& a_case : conv_cases()) {
    if (a_case.timed) continue;
    // The tuner chooses within a kind, which must not change a bit. There are two kinds.
    std::set<std::vector<Values>> results;
    for (int tile = 0; tile < ops::cuda::kConvTiles; ++tile) {
      CAPTURE(tile);
      results.insert(check_on(*runtime::make_cuda_backend(0, {.tile = tile}), a_case));
    }
    CHECK_MESSAGE(results.size() <= 2, a_case.name, " depends on the tuner");
  }
}

TEST_CASE("CUDA agrees with cuDNN and cuBLAS" * doctest::test_suite("hardware")) {
  if (skipped(!has_gpu(), "there is no GPU")) return;
  if (skipped(!libraries::available(), "the build found no cuDNN and cuBLAS")) return;
  for (const Cases& cases : {conv_cases(), stem_cases(), linear_cases(), refine_cases()}) {
    for (const Case& a_case : cases) {
      const Rig oracle(libraries::backend(libraries::kFused), a_case, false);
      if (!libraries::covers(oracle.plan.steps()[0].op)) continue;
      run_once(oracle.backend, oracle.plan);
      const std::vector<Values> theirs = oracle.outputs();
      const std::vector<Values> ours = check_on(*runtime::make_cuda_backend(0), a_case, false);
      for (size_t i = 0; i < ours.size(); ++i) {
        CHECK_MESSAGE(
            relative_error(ours[i], theirs[i]) < libraries::kTolerance + oracle.largest_tolerance(),
            a_case.name);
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
      "octave convolution: the output must be 8 x 8 x 16, not 4 x 8 x 16");
  CHECK_THROWS_WITH(
      plan.add("", ops::OctaveConv{{}, {{&memory, 8, 8, 24}}, kernel, {map}, &memory}),
      "octave convolution: input channels must be a multiple of 16, not 24");
  CHECK_THROWS_WITH(plan.add("", ops::Stem{{}, map, &memory, &memory, map}),
                    "stem: the input must be 32 x 32 x 4, not 8 x 8 x 16");
}

}  // namespace
}  // namespace faf::cases
