// Which of the processor's instructions the CPU kernels use.
#pragma once

#include <string>

namespace faf::ops::cpu {

// The set that Highway picks, and the 8-bit dot products if they come on top: "AVX2 with VNNI".
std::string instruction_set();

// VNNI on x86, and sdot on Arm. Highway 1.0.3 has no target that stands for them alone.
struct DotProducts {
  bool avx2, avx512, neon;
};
DotProducts dot_products();

// Both hold for the whole process. No op may be running.
void allow_avx512(bool allowed);
void allow_dot_products(bool allowed);

}  // namespace faf::ops::cpu
