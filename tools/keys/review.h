// The frames that a person should look at.
#pragma once

#include "tools/keys/keys.h"

namespace faf::keys {

struct Doubt {
  size_t first, last;  // Inclusive.
  size_t worst;        // The frame with the lowest score, where a key is likely to help most.
  float lowest_score;
};

// Takes a target's result for a later frame than any so far.
void note(std::vector<Doubt>& doubts, size_t frame, const Result& result);

// In order. They cover the frames that are not `tracked`.
std::vector<Doubt> doubts_in(const Stretch& stretch, const Filled& filled);

}  // namespace faf::keys
