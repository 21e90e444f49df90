// What one memory instruction of a warp costs, by the rules of the CUDA programming guide.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "tests/simt/simt.h"

namespace faf::simt {

inline constexpr size_t kWordBytes = 4;
inline constexpr size_t kSectorBytes = 32;

struct Request {
  std::array<uintptr_t, kLanes> addresses = {};  // 0 for a lane that takes no part.
  size_t bytes = 0;                              // For each lane.

  // The different pieces of this size that these lanes touch.
  std::vector<uintptr_t> pieces(size_t size, size_t first_lane = 0, size_t lanes = kLanes) const {
    std::vector<uintptr_t> all;
    for (size_t lane = first_lane; lane < first_lane + lanes; ++lane) {
      const uintptr_t address = addresses[lane];
      for (uintptr_t at = address / size; address != 0 && at * size < address + bytes; ++at)
        all.push_back(at);
    }
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
  }

  // Shared memory serves 128 bytes at a time: a warp's words, half its pairs or a quarter of its
  // 16-byte pieces. Each of 32 banks gives one word.
  bool has_bank_conflict() const {
    const Request piece = {addresses, std::gcd(bytes, 16)};  // A struct moves in several.
    const size_t lanes = kLanes * kWordBytes / std::max(piece.bytes, kWordBytes);
    for (size_t first = 0; first < kLanes; first += lanes) {
      std::array<int, kLanes> banks = {};
      for (const uintptr_t word : piece.pieces(kWordBytes, first, lanes)) {
        if (++banks[word % kLanes] > 1) return true;
      }
    }
    return false;
  }
};

}  // namespace faf::simt
