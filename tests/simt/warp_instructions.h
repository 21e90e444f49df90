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

struct WarpVote {
  bool vote;
  uint32_t result;

  static void run(void* const* lanes);
};

struct LoadMatrices {
  const void* row;
  uint32_t* matrices;

  static void run(void* const* lanes);
};

// The product of every tile of `a` with every tile of `b`. As on a card, a sum is truncated.
struct Mma {
  static constexpr int kMostColumns = 8;

  float* sums;        // [rows][columns][4]
  const uint32_t* a;  // [rows][4]
  const uint32_t* b;  // [columns][2]
  int rows, columns;

  static void run(void* const* lanes);
};

}  // namespace faf::simt
