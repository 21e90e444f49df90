// A target's template: 4 x 4 histograms, each kept as weights * root, so that its weighted
// Bhattacharyya coefficient with a cell is a dot product.
#pragma once

#include "kernels/rules/box.h"
#include "kernels/score/correlate.h"

namespace faf::ops {

// Where the template's taps lie on a map of histograms. The map's middle is the crop's.
struct TapGrid {
  static constexpr float kCellPixels = 8;
  static constexpr float kMaxSpacing = 4;

  int crop_side;
  SampleShape shape;
  bool follows_box;  // The outer taps lie on the box's edges. Otherwise the taps are neighbours.

  FAF_HD float middle() const { return static_cast<float>(shape.side - 1) / 2; }
  FAF_HD float to_cell(float pixel) const {
    return (pixel - static_cast<float>(crop_side - 1) / 2) / kCellPixels + middle();
  }
  FAF_HD float to_pixel(float cell) const {
    return (cell - middle()) * kCellPixels + static_cast<float>(crop_side - 1) / 2;
  }
  // Along one axis, for a box with this centre in cells and this length in pixels.
  FAF_HD float tap(float centre, float length, int index) const {
    const float spacing =
        follows_box ? fminf(length / kCellPixels / (kFilterSide - 1), kMaxSpacing) : 1;
    return clamp(centre + (static_cast<float>(index) - (kFilterSide - 1) / 2.0F) * spacing, 0,
                 static_cast<float>(shape.side - 1));
  }
};

// Maths:  responses[b, x, a, y] = sum over c of template[a, b, c] * roots[y, x, c]
// Shapes: roots [side, side, C], template [4, 4, C], responses [4, side, 4, 24].
struct Resemble {
  static constexpr int kColumnLength = kFilterSide * kMaxSampleSide;

  Batch batch;
  SampleShape shape;
  PerTarget<const Half> roots;
  PerTarget<const float> weighted_template;
  PerTarget<float> responses;

  static int response_count(int side) { return kFilterSide * side * kColumnLength; }
  FAF_HD int place(int tap, int y, int x) const {
    return (tap % kFilterSide * shape.side + x) * kColumnLength +
           tap / kFilterSide * kMaxSampleSide + y;
  }
};

// Maths:  histograms = (1 - rate) * histograms + rate * the map's, interpolated at the box's taps.
//         A rate of 1 does not read the old ones.
struct BlendTemplate {
  Batch batch;
  TapGrid grid;
  PerTarget<const Half> roots;
  PerTarget<const Box> box;  // In the crop.
  const float* weights;
  float rate;
  PerTarget<float> weighted_template;
};

// The four cells around a tap, and their shares.
struct TapCells {
  int first;
  Vec2 past;

  FAF_HD TapCells(const TapGrid& grid, const Box& box, int tap) {
    const Vec2 at = {grid.tap(grid.to_cell(box.centre().x), box.w, tap % kFilterSide),
                     grid.tap(grid.to_cell(box.centre().y), box.h, tap / kFilterSide)};
    const auto last = static_cast<float>(grid.shape.side - 2);
    const Vec2 corner = {fminf(floorf(at.x), last), fminf(floorf(at.y), last)};
    first = static_cast<int>(corner.y) * grid.shape.side + static_cast<int>(corner.x);
    past = at - corner;
  }

  FAF_HD int cell(int corner, int side) const { return first + corner / 2 * side + corner % 2; }
  FAF_HD float share(int corner) const {
    return (corner % 2 == 0 ? 1 - past.x : past.x) * (corner / 2 == 0 ? 1 - past.y : past.y);
  }
};

inline void check_histogram_map(const SampleShape& shape) {
  require_range("histogram template", "a map's side", shape.side, kFilterSide, kMaxSampleSide);
  require_multiple("histogram template", "codewords", shape.channels, 2 * kRowMultiple);
  require_range("histogram template", "codewords", shape.channels, 0, 512);
}
inline void check(const Resemble& op) { check_histogram_map(op.shape); }
inline void check(const BlendTemplate& op) { check_histogram_map(op.grid.shape); }

void run(const Resemble& op, cpu::Context& context);
void run(const BlendTemplate& op, cpu::Context& context);
void launch(const Resemble& op, cuda::Context& context);
void launch(const BlendTemplate& op, cuda::Context& context);

}  // namespace faf::ops
