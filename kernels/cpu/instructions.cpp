#include "kernels/cpu/instructions.h"

#include <array>
#include <atomic>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/instructions.cpp"
#include <hwy/foreach_target.h>

#include "kernels/conv/cpu_arithmetic-inl.h"

#if HWY_ARCH_X86
#include <cpuid.h>
#elif HWY_ARCH_ARM_A64
#include <sys/auxv.h>
#endif

HWY_BEFORE_NAMESPACE();
namespace faf::ops::HWY_NAMESPACE {

std::string target_name() {
  std::string name = hwy::TargetName(HWY_TARGET);
  if (DotProducts::available()) name += HWY_ARCH_X86 ? " with VNNI" : " with sdot";
  return name;
}

bool has_byte_products() {
  return DotProducts::available() || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2);
}

}  // namespace faf::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faf::ops {
namespace {

std::atomic<bool> dot_products_allowed = true;

cpu::DotProducts detect_dot_products() {
#if HWY_ARCH_X86
  const auto leaf7 = [](unsigned subleaf) {
    std::array<unsigned, 4> registers = {};
    __get_cpuid_count(7, subleaf, registers.data(), &registers[1], &registers[2], &registers[3]);
    return registers;
  };
  return {(leaf7(1)[0] & bit_AVXVNNI) != 0, (leaf7(0)[2] & bit_AVX512VNNI) != 0, false};
#elif HWY_ARCH_ARM_A64
  return {false, false, (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0};
#else
  return {};
#endif
}

}  // namespace

HWY_EXPORT(target_name);
HWY_EXPORT(has_byte_products);

std::string cpu::instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

bool cpu::int8_is_faster() { return HWY_DYNAMIC_DISPATCH(has_byte_products)(); }

cpu::DotProducts cpu::dot_products() {
  static const DotProducts detected = detect_dot_products();
  return dot_products_allowed ? detected : DotProducts{};
}

void cpu::allow_avx512(bool allowed) { hwy::DisableTargets(allowed ? 0 : HWY_AVX3); }

void cpu::allow_dot_products(bool allowed) { dot_products_allowed = allowed; }

}  // namespace faf::ops
#endif
