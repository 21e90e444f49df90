#include "tools/eval/frame_counts.h"

#include <cmath>

namespace faf::eval {

constexpr double kOnTargetOverlap = 0.1;
constexpr double kRightOverlap = 0.5;

void FrameCounts::add(std::optional<double> overlap, std::optional<Status> status) {
  const double share = overlap.value_or(0);
  if (share >= kOnTargetOverlap) {
    ++on_target_;
    overlap_on_target_ += share;
  } else {
    ++(overlap ? lost_ : absent_);
  }
  if (share >= kRightOverlap) ++right_;
  if (!status) has_statuses_ = false;
  if (status != Status::kTracked) return;
  ++tracked_;
  if (share < kOnTargetOverlap) ++tracked_elsewhere_;
  if (share >= kRightOverlap) ++tracked_right_;
}

void FrameCounts::add(const FrameCounts& other) {
  absent_ += other.absent_;
  lost_ += other.lost_;
  on_target_ += other.on_target_;
  right_ += other.right_;
  overlap_on_target_ += other.overlap_on_target_;
  tracked_ += other.tracked_;
  tracked_elsewhere_ += other.tracked_elsewhere_;
  tracked_right_ += other.tracked_right_;
  has_statuses_ = has_statuses_ && other.has_statuses_;
}

std::map<std::string, double> FrameCounts::figures(size_t runs) const {
  return {{"lost", lost_ / (lost_ + on_target_)},
          {"on_target", overlap_on_target_ / on_target_},
          {"false_tracked", has_statuses_ ? tracked_elsewhere_ / tracked_ : NAN},
          {"right_tracked", has_statuses_ ? tracked_right_ / right_ : NAN},
          {"absent", absent_ / static_cast<double>(runs)}};
}

}  // namespace faf::eval
