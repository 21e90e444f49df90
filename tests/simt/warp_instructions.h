// The warp-wide instructions, each with one lane's operands.
#pragma once

#include <cstdint>

namespace faf::simt {

struct Shuffle {
  uint32_t value;
  int source;
  uint32_t result;

  static void run(void* const* lanes);
};

struct LoadMatrices {
  const void* row;
  uint32_t* matrices;

  static void run(void* const* lanes);
};

struct Mma {
  float* sums;
  const uint32_t* a;
  uint32_t b[2];

  static void run(void* const* lanes);
};

}  // namespace faf::simt
