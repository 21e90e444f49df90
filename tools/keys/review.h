// The frames that a person should look at.
#pragma once

#include "tools/keys/keys.h"

namespace faf::keys {

struct Doubt {
  size_t first, last;  // Inclusive.
  size_t worst;        // The frame with the lowest score, where a key is likely to help most.
};

// In order. They cover the frames that are not `tracked`.
std::vector<Doubt> doubts_in(const Stretch& stretch, const Filled& filled);

}  // namespace faf::keys
