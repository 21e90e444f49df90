#include "tools/keys/join.h"

#include <algorithm>
#include <cmath>

#include "kernels/rules/box.h"

namespace faf::keys {
namespace {

// No score is taken for certain, either way. Nor is an arrival on the very key.
constexpr float kScoreMargin = 0.05F;
constexpr float kLeastMiss = 0.1F;
// Directions that do not overlap leave this much confidence, which is always too little.
constexpr float kConfidenceAlone = 0.3F;
constexpr float kLeastConfidence = 0.4F;
// Doubts that are no further apart than this are one stretch to whoever reviews them.
constexpr size_t kShortestTrust = 5;

float overlap(const Box& a, const Box& b) {
  return ops::overlap({a.x, a.y, a.w, a.h}, {b.x, b.y, b.w, b.h});
}

ops::Vec2 centre(const Box& box) { return {box.x + box.w / 2, box.y + box.h / 2}; }

Box around(ops::Vec2 middle, float w, float h) {
  return {middle.x - w / 2, middle.y - h / 2, w, h};
}

// Sizes err by factors, and so are mixed geometrically.
Box mix(const Box& a, const Box& b, float share) {
  return around(centre(a) + (centre(b) - centre(a)) * share, a.w * std::pow(b.w / a.w, share),
                a.h * std::pow(b.h / a.h, share));
}

// The same box, moved and stretched as it takes to turn `from` into `to`.
Box carried(const Box& box, const Box& from, const Box& to) {
  const ops::Vec2 shift = centre(to) - centre(from);
  return around(centre(box) + ops::Vec2{shift.x * box.w / to.w, shift.y * box.h / to.h},
                box.w * to.w / from.w, box.h * to.h / from.h);
}

// 1 for equal boxes, and more the further they are apart. Between two objects there is none, and
// even a small share of a far one would pull the box off its own.
float decisiveness(const Box& a, const Box& b) {
  return 2 - overlap(a, b) + ops::length(centre(a) - centre(b)) / std::sqrt(a.w * a.h + b.w * b.h);
}

// One direction, in the order in which it was tracked, and seen from the key at its end.
class Leg {
 public:
  Leg(Filled results, const Box& far_key)
      : results_(std::move(results)),
        far_key_(far_key),
        arrival_(overlap(results_.back().box, far_key)) {
    for (size_t i = 1; i < results_.size(); ++i)
      doubt_.push_back(doubt_.back() + 1 + kScoreMargin - results_[i].score);
  }

  float arrival() const { return arrival_; }

  // A near miss is drift, which is taken out. A wide one is another object, and tells nothing.
  Box box(size_t step) const {
    const Box& tracked = results_[step].box;
    return mix(tracked, carried(tracked, results_.back().box, far_key_), progress(step) * arrival_);
  }

  // Its error grows like a random walk, up to what it has at the far key.
  float trust(size_t step) const {
    const float score = results_[step].score + kScoreMargin;
    return score * score / (std::sqrt(progress(step)) * (1 + kLeastMiss - arrival_));
  }

 private:
  // The share of its error so far. Errors come on the frames with low scores.
  float progress(size_t step) const { return static_cast<float>(doubt_[step] / doubt_.back()); }

  Filled results_;
  Box far_key_;
  float arrival_;
  std::vector<double> doubt_ = {0};
};

// A hidden target is more likely on the way between its sightings than where a search has got to.
void bridge_losses(Filled& results) {
  size_t seen = 0;
  for (size_t next = 1; next < results.size(); ++next) {
    if (results[next].status == Status::kLost) continue;
    for (size_t i = seen + 1; i < next; ++i) {
      results[i].box = mix(results[seen].box, results[next].box,
                           static_cast<float>(i - seen) / static_cast<float>(next - seen));
    }
    seen = next;
  }
}

void merge_doubts(Filled& results) {
  size_t latest = 0;  // A key is never in doubt, so this stands for none.
  for (size_t next = 1; next < results.size(); ++next) {
    if (results[next].status == Status::kTracked) continue;
    if (latest > 0 && next - latest <= kShortestTrust) {
      for (size_t i = latest + 1; i < next; ++i) results[i].status = Status::kUncertain;
    }
    latest = next;
  }
}

}  // namespace

Filled join(const Filled& forwards, const Filled& backwards) {
  const size_t length = forwards.size() - 1;
  const Leg there(forwards, backwards.back().box);
  const Leg back({backwards.rbegin(), backwards.rend()}, forwards.front().box);
  const float least_miss = 1 - std::max(there.arrival(), back.arrival());
  Filled joined = {forwards.front()};
  for (size_t i = 1; i < length; ++i) {
    const float agreement = overlap(forwards[i].box, backwards[i].box);
    const float share = 1 / (1 + std::pow(there.trust(i) / back.trust(length - i),
                                          decisiveness(forwards[i].box, backwards[i].box)));
    Result result = share < 0.5F ? forwards[i] : backwards[i];
    result.box = mix(there.box(i), back.box(length - i), share);
    result.score = std::lerp(forwards[i].score, backwards[i].score, share);
    // If neither direction arrives, they may agree on the wrong thing far from both keys.
    const float along = static_cast<float>(i) / static_cast<float>(length);
    const float confidence =
        result.score * (kConfidenceAlone + agreement) * (1 - 4 * along * (1 - along) * least_miss);
    if (result.status != Status::kLost)
      result.status = confidence < kLeastConfidence ? Status::kUncertain : Status::kTracked;
    joined.push_back(result);
  }
  joined.push_back(backwards.back());
  bridge_losses(joined);
  merge_doubts(joined);
  joined.pop_back();
  return joined;
}

}  // namespace faf::keys
