// Three of the tracker's kernels, on their own. docs/kernels.md has the maths, shapes and limits.
//
// An object is planned for one shape on one device, and then runs any number of times without
// allocating, from one thread at a time. Arrays are floats in host memory, and maps are
// [y][x][channel]. A wrong shape or length throws std::invalid_argument.
#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <span>

#include "faf/tracker.h"

namespace faf::kernels {

struct Options {
  Device device = {};
  int threads = 0;        // As for a tracker.
  bool exact_cpu = true;  // Otherwise a CPU convolves in 8-bit integers where they are faster.
};

struct Shape {
  int height = 0, width = 0, channels = 0;

  size_t elements() const { return static_cast<size_t>(height) * width * channels; }
};

// Something for each frequency. A low map has half the high one's height and width.
template <class T>
struct Octaves {
  T high = {}, low = {};
};

// Octave convolution (Chen et al. 2019), with bias and ReLU. Without low channels it is an ordinary
// convolution.
class OctaveConvolution {
 public:
  struct Layer {
    int height, width;  // Of the high input.
    Octaves<int> inputs, outputs;
    int size = 3;
    int stride = 1;
    // [output][y][x][input], for each path that has both ends: high to high, high to low, and so
    // on.
    std::span<const float> hh = {}, hl = {}, lh = {}, ll = {};
    std::span<const float> bias = {};  // The high outputs', then the low ones'. Empty for none.
    bool relu = false;
    int batch = 1;  // The maps of a batch follow each other.
  };

  // Copies the weights.
  explicit OctaveConvolution(const Layer& layer, const Options& options = {});

  Octaves<Shape> input_shape() const;
  Octaves<Shape> output_shape() const;
  void run(Octaves<std::span<const float>> in, Octaves<std::span<float>> out);

 private:
  struct Parts;
  std::unique_ptr<Parts, void (*)(Parts*)> parts_;
};

// Precise RoI pooling (Jiang et al. 2018): the exact mean of a map's bilinear surface over each bin
// of a box. Cell k lies at coordinate k * stride, and the map is zero outside.
class RoiPooling {
 public:
  RoiPooling(Shape map, int stride, int bins, int max_boxes, const Options& options = {});

  // `pooled` is [box][bin y][bin x][channel].
  void pool(std::span<const float> map, std::span<const Box> boxes, std::span<float> pooled);
  // From a loss's gradient with respect to `pooled`, to that for each box's x, y, w and h.
  void gradient(std::span<const float> map, std::span<const Box> boxes,
                std::span<const float> by_pooled, std::span<Box> by_box);

 private:
  struct Parts;
  std::unique_ptr<Parts, void (*)(Parts*)> parts_;
};

// Merges up to 32 boxes of one object.
class BoxVoting {
 public:
  // A box's predictions start with 2 IoU - 1. kLearnedGaussians takes eight more.
  enum class Rule { kBestThree, kDeviationsFromIou, kLearnedGaussians };

  // With a `score_side`, each box is also weighed by a square map of scores, at its centre.
  explicit BoxVoting(Rule rule, int score_side = 0, const Options& options = {});

  // Empty if no box has a vote. One whose sides differ by `max_aspect` times or more has none.
  std::optional<Box> vote(std::span<const Box> boxes, std::span<const float> predictions,
                          std::span<const float> scores = {}, float max_aspect = INFINITY);

 private:
  struct Parts;
  std::unique_ptr<Parts, void (*)(Parts*)> parts_;
};

}  // namespace faf::kernels
