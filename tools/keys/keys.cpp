#include "tools/keys/keys.h"

#include <algorithm>

#include "tools/track/results.h"

namespace faf::keys {

std::vector<std::string> labels_by_number(const Keys& keys) {
  if (std::ranges::all_of(keys, [](const auto& entry) { return entry.second.label.empty(); }))
    return {};
  std::vector<std::string> labels;
  // An unused number repeats a label, and so adds no class.
  for (const auto& [number, target] : keys)
    labels.resize(number + 1, target.label.empty() ? track::kDefaultLabel : target.label);
  return labels;
}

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
