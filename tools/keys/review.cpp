#include "tools/keys/review.h"

namespace faf::keys {

void note(std::vector<Doubt>& doubts, size_t frame, const Result& result) {
  if (result.status == Status::kTracked) return;
  if (doubts.empty() || doubts.back().last + 1 != frame)
    doubts.push_back({frame, frame, frame, result.score});
  Doubt& doubt = doubts.back();
  doubt.last = frame;
  if (result.score < doubt.lowest_score) doubt = {doubt.first, frame, frame, result.score};
}

std::vector<Doubt> doubts_in(const Stretch& stretch, const Filled& filled) {
  std::vector<Doubt> doubts;
  for (size_t frame = stretch.first; const Result& result : filled) note(doubts, frame++, result);
  return doubts;
}

}  // namespace faf::keys
