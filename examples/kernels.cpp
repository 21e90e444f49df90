// Runs each kernel on input whose result is easy to work out.
#include <faf/kernels.h>
#include <faf/tensors.h>

#include <cmath>
#include <cstdio>
#include <exception>
#include <vector>

namespace {

using namespace faf::kernels;

bool report(const char* what, float value, float expected) {
  std::printf("%s: %g, expected %g\n", what, value, expected);
  return std::abs(value - expected) < 0.01F * expected;
}

// Every path takes the mean of its input, so an inner cell gets 1 from the high map and 2 from the
// low.
bool convolve() {
  const std::vector<float> mean(16 * 3 * 3 * 16, 1.0F / (3 * 3 * 16));
  OctaveConvolution layer({.height = 16,
                           .width = 16,
                           .inputs = {16, 16},
                           .outputs = {16, 16},
                           .hh = mean,
                           .hl = mean,
                           .lh = mean,
                           .ll = mean});
  const std::vector<float> high(layer.input_shape().high.elements(), 1);
  const std::vector<float> low(layer.input_shape().low.elements(), 2);
  std::vector<float> out_high(layer.output_shape().high.elements());
  std::vector<float> out_low(layer.output_shape().low.elements());
  layer.run({high, low}, {out_high, out_low});
  return report("octave convolution", out_high[(8 * 16 + 8) * 16], 3);
}

// Each cell holds its column, so a bin's mean is its middle: pixel 28, which is column 3.5.
bool pool() {
  const Shape shape = {.height = 12, .width = 12, .channels = 16};
  std::vector<float> map(shape.elements());
  for (size_t i = 0; i < map.size(); ++i) map[i] = static_cast<float>(i / 16 % 12);
  RoiPooling pooling(shape, /*stride=*/8, /*bins=*/2, /*max_boxes=*/1);
  const faf::Box boxes[] = {{18, 20, 40, 30}};
  std::vector<float> pooled(2 * 2 * 16);
  pooling.pool(map, boxes, pooled);
  return report("RoI pooling", pooled[0], 3.5F);
}

// The same in place, on a PyTorch-style tensor of 3 channels.
bool pool_tensor() {
  std::vector<float> map(3 * 12 * 12);
  for (size_t i = 0; i < map.size(); ++i) map[i] = static_cast<float>(i % 12);
  const float rois[] = {0, 18, 20, 58, 50};
  std::vector<float> pooled(3 * 1 * 2);
  const Queue queue = Queue::cpu();  // Or Queue::cuda(0, stream), with device pointers.
  prroi_pool(queue, Tensor::contiguous(map.data(), {1, 3, 12, 12}), rois, 1.0F / 8,
             Tensor::contiguous(pooled.data(), {1, 3, 1, 2}));
  return report("RoI pooling of a tensor", pooled[0], 3.5F);
}

// Two boxes agree, and are equally sure. The third overlaps neither.
bool vote() {
  BoxVoting voting(BoxVoting::Rule::kDeviationsFromIou);
  const faf::Box boxes[] = {{10, 10, 40, 40}, {14, 10, 40, 40}, {90, 90, 40, 40}};
  const float predictions[] = {0.8F, 0.8F, 0.2F};
  const faf::Box winner = voting.vote(boxes, predictions).value();
  return report("box voting", winner.x, 12);
}

}  // namespace

int main() {
  try {
    return convolve() && pool() && pool_tensor() && vote() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
