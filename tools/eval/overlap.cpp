#include "tools/eval/overlap.h"

namespace faf::eval {
namespace {

using io::Extent;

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

  Extent rows() const { return rows_; }

  Extent row(double y) const {
    if (y < rows_.low || y > rows_.high) return {};
    Extent span = columns_;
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
  Extent rows_, columns_;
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
  const Extent columns = {0, frame.width - 1.0};
  const double top = std::min(first.rows().low, second.rows().low);
  const double bottom = std::max(first.rows().high, second.rows().high);
  double common = 0;
  double both = 0;
  for (int y = static_cast<int>(std::clamp<double>(top, 0, frame.height));
       y < frame.height && y <= bottom; ++y) {
    const Extent one = first.row(y).within(columns);
    const Extent other = second.row(y).within(columns);
    common += one.within(other).pixels();
    both += one.pixels() + other.pixels();
  }
  return common > 0 ? common / (both - common) : 0;
}

}  // namespace faf::eval
