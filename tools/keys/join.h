// Makes one track of two: one from each key of a stretch.
#pragma once

#include "tools/keys/keys.h"

namespace faf::keys {

// Both have a result for each frame from the first key to the second, in the frames' order. What
// comes back lacks the second key's frame.
Filled join(const Filled& forwards, const Filled& backwards);

}  // namespace faf::keys
