#include "tools/keys/timeline.h"

#include <algorithm>

#include "tools/track/results.h"

namespace faf::keys {

Timeline::Timeline(const Keys& keys, const std::map<Stretch, Filled>& known,
                   const track::Setup& setup, FrameWindow& frames)
    : known_(known), setup_(setup), frames_(frames), filler_(setup) {
  for (const auto& [number, target] : keys) {
    const std::vector<Stretch> stretches = stretches_of(target);
    lanes_.push_back({number, {stretches.begin(), stretches.end()}});
  }
}

std::span<const Result> Timeline::results_on(size_t frame) {
  if (!first_asked_) {
    first_asked_ = frame;
    next_ = skip_to(frame);
  }
  while (next_ <= frame) step(next_++);
  return results_;
}

std::map<int, std::vector<Doubt>> Timeline::doubts() const {
  std::map<int, std::vector<Doubt>> doubts;
  for (const Lane& lane : lanes_) {
    if (!lane.doubts.empty()) doubts[lane.target] = lane.doubts;
  }
  return doubts;
}

// Returns the earliest key that this frame's results depend on.
size_t Timeline::skip_to(size_t frame) {
  size_t earliest = frame;
  for (Lane& lane : lanes_) {
    std::erase_if(lane.stretches,
                  [&](const Stretch& stretch) { return stretch.end && *stretch.end <= frame; });
    if (!lane.stretches.empty()) earliest = std::min(earliest, lane.stretches.front().first);
  }
  return earliest;
}

void Timeline::step(size_t frame) {
  frames_.keep_from(frame);
  for (Lane& lane : lanes_) {
    if (lane.stretches.empty() || lane.stretches.front().end != frame) continue;
    lane.stretches.pop_front();
    if (lane.slot && follower_) follower_->remove(*lane.slot);
    lane.slot.reset();
  }
  // A copy, as the follower may grow below.
  std::vector<Result> followed;
  if (follower_ && !follower_->targets().empty()) {
    const ImageView image = frames_.at(frame).pixels;
    std::ranges::copy(follower_->track(image, frames_.reader().meanwhile()),
                      std::back_inserter(followed));
  }
  results_.clear();
  for (Lane& lane : lanes_) {
    if (lane.stretches.empty() || lane.stretches.front().first > frame) {
      results_.push_back(track::absent(lane.target));
      continue;
    }
    const size_t place = frame - lane.stretches.front().first;
    if (place == 0) start(lane);
    Result result = lane.slot && place > 0
                        ? *std::ranges::lower_bound(followed, *lane.slot, {}, &Result::target)
                        : lane.filled.at(place);
    result.target = lane.target;
    results_.push_back(result);
    if (frame >= first_asked_) note(lane.doubts, frame, result);
  }
}

void Timeline::start(Lane& lane) {
  const Stretch& stretch = lane.stretches.front();
  if (const auto found = known_.find(stretch); found != known_.end()) {
    lane.filled = found->second;
  } else if (stretch.end_box) {
    lane.filled =
        filler_.fill(stretch, frames_, [](const Step&) { return true; }).value_or(Filled());
  } else {
    if (!follower_) follower_.emplace(setup_.model, setup_.options);
    follower_->reserve(static_cast<int>(follower_->targets().size()) + 1);
    lane.slot = follower_->add(frames_.at(stretch.first).pixels, stretch.first_box);
    lane.filled = {key_result(stretch.first_box)};
  }
}

}  // namespace faf::keys
