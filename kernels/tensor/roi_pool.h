// Precise RoI pooling and both of its gradients, for a list of rois over a batch of maps.
//
// Maths:  as in iou/prroi.h. A roi is (image, x1, y1, x2, y2), and cell k sits at k / scale.
// Shapes: map [N, C, H, W]; rois [R, 5]; pooled [R, C, bins down, bins across].
#pragma once

#include "kernels/iou/prroi.h"
#include "kernels/tensor/strided.h"

namespace faf::ops {

inline constexpr int kRoiFields = 5;

struct RoiPool {
  // A gradient pass reads the gradient with respect to the pooled values from `pooled`.
  // kMapGradient writes to `map`, and kRoiGradient to `by_rois`.
  enum Pass { kPool, kMapGradient, kRoiGradient };

  Pass pass;
  Strided map;
  const float* rois;
  float scale;
  Strided pooled;
  float* by_rois = nullptr;
};

struct Roi {
  FAF_HD Roi(const RoiPool& op, int index) {
    const float* const fields = op.rois + std::ptrdiff_t{index} * kRoiFields;
    const bool known = fields[0] >= 0 && fields[0] < static_cast<float>(op.map.images);
    image = known ? static_cast<int>(fields[0]) : -1;
    box = {fields[1] * op.scale, fields[2] * op.scale, (fields[3] - fields[1]) * op.scale,
           (fields[4] - fields[2]) * op.scale};
  }

  FAF_HD BinSpan rows(const RoiPool& op, int bin) const {
    return {box.y, box.h, {{}, 1, op.pooled.height}, bin, 0, op.map.height};
  }
  FAF_HD BinSpan columns(const RoiPool& op, int bin) const {
    return {box.x, box.w, {{}, 1, op.pooled.width}, bin, 0, op.map.width};
  }

  int image;  // -1 if the batch has no such image.
  Box box;    // In cells.
};

// From the gradient with respect to Roi::box.
FAF_HD inline void write_roi_gradient(const RoiPool& op, int index, const Box& by_box) {
  float* const fields = op.by_rois + std::ptrdiff_t{index} * kRoiFields;
  fields[0] = 0;
  fields[1] = (by_box.x - by_box.w) * op.scale;
  fields[2] = (by_box.y - by_box.h) * op.scale;
  fields[3] = by_box.w * op.scale;
  fields[4] = by_box.h * op.scale;
}

// Throws if a roi's image is not in the batch. A GPU cannot, and pools such a roi to NaN.
void run(const RoiPool& op, cpu::Context& context);
void launch(const RoiPool& op, cuda::Context& context);

}  // namespace faf::ops
