// The kernels of faf/kernels.h on tensors that you own, in host or GPU memory, of any shape and
// memory format. docs/kernels.md has the maths and the limits.
//
// On a GPU a call only adds kernels to your stream: it does not allocate, wait, or copy to or from
// the host, and so can be captured in a graph. A wrong shape throws std::invalid_argument.
#pragma once

#include <array>

#include "faf/kernels.h"

namespace faf::kernels {

// Where a kernel runs, and so where all of its pointers must point. For one thread at a time.
class Queue {
 public:
  // Calls return when the work is done. `threads` is as for a tracker.
  static Queue cpu(int threads = 0);
  // `stream` is a cudaStream_t of the GPU's primary context. The GPU need not be the current one.
  static Queue cuda(int index, void* stream);

  // Until its work is done.
  void wait() const;

 private:
  friend class Runner;
  struct Threads;

  std::shared_ptr<Threads> threads_;
  int gpu_ = 0;
  void* stream_ = nullptr;
};

// Borrowed memory. An output must not overlap itself or another argument.
struct Tensor {
  enum class Element { kFloat, kHalf };
  using Sizes = std::array<int64_t, 4>;

  void* data = nullptr;
  Sizes shape = {};    // N, C, H, W
  Sizes strides = {};  // In elements.
  Element element = Element::kFloat;

  static Tensor contiguous(void* data, const Sizes& shape, Element element = Element::kFloat) {
    const auto [n, c, h, w] = shape;
    return {data, shape, {c * h * w, h * w, w, 1}, element};
  }
  static Tensor channels_last(void* data, const Sizes& shape, Element element = Element::kFloat) {
    const auto [n, c, h, w] = shape;
    return {data, shape, {c * h * w, 1, w * c, c}, element};
  }
};

// Precise RoI pooling of floats. `pooled` is [R, C, bins down, bins across], and `rois` is [R][5]:
// batch index, x1, y1, x2, y2. Cell k of the map lies at coordinate k / scale.
void prroi_pool(const Queue& queue, const Tensor& map, const float* rois, float scale,
                const Tensor& pooled);
// From a loss's gradient with respect to `pooled`, to that for the map, or for the rois.
void prroi_map_gradient(const Queue& queue, const Tensor& by_map, const float* rois, float scale,
                        const Tensor& by_pooled);
void prroi_roi_gradient(const Queue& queue, const Tensor& map, const float* rois, float scale,
                        const Tensor& by_pooled, float* by_rois);

// Without a low map, leave its tensor and its paths empty. A GPU also takes halves.
struct OctaveTensors {
  Octaves<Tensor> in, out;
  Tensor hh, hl = {}, lh = {}, ll = {};  // [outputs, inputs, size, size]
  int stride = 1;
  const float* bias = nullptr;  // The high outputs', then the low ones'.
  bool relu = false;
};

// The size of the memory that these very tensors need to work in. It may hold anything.
size_t workspace_bytes(const Queue& queue, const OctaveTensors& layer);
void octave_conv(const Queue& queue, const OctaveTensors& layer, void* workspace, size_t bytes);

// As BoxVoting, for each of a batch of objects.
struct Votes {
  BoxVoting::Rule rule;
  int objects, boxes_each;
  const Box* boxes;
  const float* predictions;
  Box* winners;  // All zeros for an object whose boxes have no vote.
  const float* scores = nullptr;
  int score_side = 0;
  float max_aspect = INFINITY;
};

void vote_boxes(const Queue& queue, const Votes& votes);

}  // namespace faf::kernels
