// How often a tracker is off the target, and whether its status says so. Frames are pooled.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "faf/tracker.h"

namespace faf::eval {

class FrameCounts {
 public:
  // A frame after a start. The overlap is empty if the target is absent.
  void add(std::optional<double> overlap, std::optional<Status> status);
  void add(const FrameCounts& other);

  // NaN where no frame tells, and for those of the status if any frame lacks one.
  std::map<std::string, double> figures(size_t runs) const;

 private:
  double absent_ = 0, lost_ = 0, on_target_ = 0, right_ = 0;
  double overlap_on_target_ = 0;
  double tracked_ = 0, tracked_elsewhere_ = 0, tracked_right_ = 0;
  bool has_statuses_ = true;
};

}  // namespace faf::eval
