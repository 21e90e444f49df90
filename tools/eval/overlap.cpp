#include "tools/eval/overlap.h"

#include <algorithm>
#include <cmath>

namespace faf::eval {
namespace {

// The pixels from `first` to `last`, both included.
struct Span {
  double first = HUGE_VAL;
  double last = -HUGE_VAL;

  void take(double place) {
    first = std::min(first, place);
    last = std::max(last, place);
  }
  Span within(Span other) const {
    return {std::max(first, other.first), std::min(last, other.last)};
  }
  double length() const { return std::max(last - first + 1, 0.0); }
};

// A convex region with its numbers rounded to whole pixels, halves to even.
class Raster {
 public:
  explicit Raster(const io::Region& region) : corners_(region.corners) {
    for (double& value : corners_) value = std::rint(value);
    for (size_t i = 1; i < corners_.size(); i += 2) rows_.take(corners_[i]);
    if (!corners_.empty()) return;
    columns_ = {std::rint(region.x), std::rint(region.x) + std::rint(region.w) - 1};
    rows_ = {std::rint(region.y), std::rint(region.y) + std::rint(region.h) - 1};
  }

  Span rows() const { return rows_; }

  Span row(double y) const {
    if (y < rows_.first || y > rows_.last) return {};
    Span span = columns_;
    for (size_t i = 0; i < corners_.size(); i += 2) {
      const double* const from = &corners_[i];
      const double* const to = &corners_[(i + corners_.size() - 2) % corners_.size()];
      if (y < std::min(from[1], to[1]) || y > std::max(from[1], to[1])) continue;
      const double along = from[1] == to[1] ? 0 : (y - from[1]) / (to[1] - from[1]);
      span.take(std::trunc(from[0] + along * (to[0] - from[0])));
    }
    return span;
  }

 private:
  std::vector<double> corners_;
  Span rows_, columns_;
};

}  // namespace

double overlap(const io::Region& a, const io::Region& b) {
  if (!a.has_area() || !b.has_area()) return 0;
  const double w = std::min(a.x + a.w, b.x + b.w) - std::max(a.x, b.x);
  const double h = std::min(a.y + a.h, b.y + b.h) - std::max(a.y, b.y);
  const double share = w * h / (a.w * a.h + b.w * b.h - w * h);
  return w > 0 && share > 0 ? std::min(share, 1.0) : 0;
}

double pixel_overlap(const io::Region& a, const io::Region& b, Size frame) {
  if (!a.has_area() || !b.has_area()) return 0;
  const Raster first(a);
  const Raster second(b);
  const Span columns = {0, frame.width - 1.0};
  const double top = std::min(first.rows().first, second.rows().first);
  const double bottom = std::max(first.rows().last, second.rows().last);
  double common = 0;
  double both = 0;
  for (int y = static_cast<int>(std::clamp<double>(top, 0, frame.height));
       y < frame.height && y <= bottom; ++y) {
    const Span one = first.row(y).within(columns);
    const Span other = second.row(y).within(columns);
    common += one.within(other).length();
    both += one.length() + other.length();
  }
  return common > 0 ? common / (both - common) : 0;
}

}  // namespace faf::eval
