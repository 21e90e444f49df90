#include "tools/keys/keys.h"

namespace faf::keys {

std::vector<Stretch> stretches_of(const Target& target) {
  std::vector<Stretch> stretches;
  for (const auto& [frame, box] : target.keys) {
    if (!stretches.empty() && !stretches.back().end) {
      stretches.back().end = frame;
      stretches.back().end_box = box;
    }
    if (box) stretches.push_back({frame, *box});
  }
  return stretches;
}

}  // namespace faf::keys
