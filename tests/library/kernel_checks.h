// The public kernels against the references, on any device.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>

#include "faf/kernels.h"
#include "kernels/rules/random.h"
#include "tests/reference/reference.h"

namespace faf::kernels {

class Checks {
 public:
  // Errors are measured against the largest expected value.
  Checks(const Options& options, double tolerance) : options_(options), tolerance_(tolerance) {}

  void convolutions() {
    convolution({.height = 8, .width = 12, .inputs = {16, 32}, .outputs = {32, 16}, .batch = 2});
    convolution({.height = 12,
                 .width = 8,
                 .inputs = {32, 16},
                 .outputs = {16, 16},
                 .stride = 2,
                 .relu = true});
    convolution({.height = 4, .width = 6, .inputs = {16}, .outputs = {16, 48}, .size = 1});
    convolution({.height = 6, .width = 10, .inputs = {16, 16}, .outputs = {16}, .size = 5});
    convolution({.height = 7, .width = 5, .inputs = {16}, .outputs = {32}, .stride = 2});
    convolution({.height = 1, .width = 1, .inputs = {16}, .outputs = {16}});
  }

  void pooling() {
    constexpr int kStride = 4;
    constexpr int kBins = 3;
    const Shape shape = {7, 9, 16};
    const Floats map = draw(shape.elements());
    const std::vector<Box> boxes = {{3.3F, 2.1F, 20, 15}, {-6.5F, 17, 19, 30}, {10.2F, 9, 2.5F, 3}};
    constexpr int kLength = kBins * kBins * 16;
    const Floats upstream = draw(boxes.size() * kLength);
    Floats pooled(upstream.size());
    std::vector<Box> gradients(boxes.size());
    RoiPooling roi(shape, kStride, kBins, 5, options_);
    roi.gradient(map, boxes, upstream, gradients);
    roi.pool(map, boxes, pooled);
    for (int i = 0; i < std::ssize(boxes); ++i) {
      const auto pool = [&](int moved, double by) {
        reference::Rect box = rect(boxes[i]);
        box[moved] += by;
        return reference::prroi_pool(grid(shape, map, 0), box, kStride, kBins);
      };
      compare(std::span(pooled).subspan(i * kLength, kLength), pool(0, 0));
      reference::Values slopes(4);
      for (int k = 0; k < 4; ++k) {
        const reference::Values ahead = pool(k, 1e-4);
        const reference::Values behind = pool(k, -1e-4);
        for (int j = 0; j < kLength; ++j)
          slopes[k] += upstream[i * kLength + j] * (ahead[j] - behind[j]) / 2e-4;
      }
      compare(floats(gradients[i]), slopes);
    }
  }

  void voting() {
    for (const int count : {1, 2, 9, 32}) {
      vote(BoxVoting::Rule::kBestThree, count, 0);
      vote(BoxVoting::Rule::kDeviationsFromIou, count, 0);
      vote(BoxVoting::Rule::kLearnedGaussians, count, 70);
    }
    BoxVoting voting(BoxVoting::Rule::kDeviationsFromIou, 0, options_);
    const std::vector<Box> thin = {{0, 0, 70, 10}};
    CHECK(voting.vote(thin, Floats{1}));
    CHECK_FALSE(voting.vote(thin, Floats{1}, {}, 6));
    CHECK_FALSE(voting.vote({}, {}));
  }

 private:
  using Floats = std::vector<float>;

  static reference::Rect rect(const Box& box) { return {box.x, box.y, box.w, box.h}; }
  static Floats floats(const Box& box) { return {box.x, box.y, box.w, box.h}; }

  static reference::Grid grid(const Shape& shape, const Floats& batch, int index) {
    const auto values = std::span(batch).subspan(index * shape.elements(), shape.elements());
    return {shape.height, shape.width, shape.channels, {values.begin(), values.end()}};
  }

  // A half holds these exactly.
  Floats draw(size_t count) {
    Floats values(count);
    for (float& value : values) value = std::round(random_.centred() * 512) / 256;
    return values;
  }

  void compare(std::span<const float> actual, const reference::Values& expected) const {
    REQUIRE(actual.size() == expected.size());
    double largest = 0;
    for (const double value : expected) largest = std::max(largest, std::abs(value));
    int wrong = 0;
    for (size_t i = 0; i < actual.size(); ++i)
      wrong += std::abs(actual[i] - expected[i]) <= tolerance_ * largest ? 0 : 1;
    CHECK(wrong == 0);
  }

  void convolution(OctaveConvolution::Layer layer) {
    INFO("a map of ", layer.height, " x ", layer.width);
    std::vector<Floats> kept;
    const auto path = [&](std::span<const float>& values, int inputs, int outputs) {
      values = kept.emplace_back(draw(outputs * layer.size * layer.size * inputs));
      return reference::Kernel{outputs, layer.size, {values.begin(), values.end()}};
    };
    const reference::OctaveLayer same_layer = {
        path(layer.hh, layer.inputs.high, layer.outputs.high),
        path(layer.hl, layer.inputs.high, layer.outputs.low),
        path(layer.lh, layer.inputs.low, layer.outputs.high),
        path(layer.ll, layer.inputs.low, layer.outputs.low), layer.stride};
    layer.bias = kept.emplace_back(draw(layer.outputs.high + layer.outputs.low));
    OctaveConvolution conv(layer, options_);
    const Octaves<Shape> in = conv.input_shape();
    const Shape out[] = {conv.output_shape().high, conv.output_shape().low};
    const Floats high = draw(layer.batch * in.high.elements());
    const Floats low = draw(layer.batch * in.low.elements());
    Floats made[] = {Floats(layer.batch * out[0].elements()),
                     Floats(layer.batch * out[1].elements())};
    conv.run({high, low}, {made[0], made[1]});

    for (int index = 0; index < layer.batch; ++index) {
      reference::Pair expected;
      for (int f = 0; f < 2; ++f) {
        expected[f] = {out[f].height, out[f].width, out[f].channels};
        for (size_t i = 0; i < out[f].elements(); ++i)
          expected[f].values[i] = layer.bias[f * out[0].channels + i % out[f].channels];
      }
      reference::octave_conv({grid(in.high, high, index), grid(in.low, low, index)}, same_layer,
                             expected);
      for (int f = 0; f < 2; ++f) {
        if (layer.relu) reference::rectify(expected[f]);
        compare(std::span(made[f]).subspan(index * out[f].elements(), out[f].elements()),
                expected[f].values);
      }
    }
  }

  void vote(BoxVoting::Rule rule, int count, int side) {
    INFO(count, " boxes under rule ", static_cast<int>(rule));
    std::vector<Box> boxes;
    std::vector<reference::Rect> rects;
    Floats predictions;
    std::vector<reference::Values> rows;
    for (int i = 0; i < count; ++i) {
      const auto near = [&](float value) { return value + 14 * random_.centred(); };
      rects.push_back(rect(boxes.emplace_back(Box{near(20), near(15), near(30), near(35)})));
      const Floats row = draw(rule == BoxVoting::Rule::kLearnedGaussians ? 9 : 1);
      predictions.insert(predictions.end(), row.begin(), row.end());
      rows.emplace_back(row.begin(), row.end());
    }
    const Floats scores = draw(side * side);
    reference::Grid relative = {1, 1, 1, {1}};
    if (side > 0) {
      relative = grid({side, side, 1}, scores, 0);
      const double peak = std::ranges::max(relative.values);
      for (double& score : relative.values) score /= peak;
    }
    const reference::Rect expected = rule == BoxVoting::Rule::kBestThree
                                         ? reference::mean_of_best_three(rects, rows, 6)
                                         : reference::vote(rects, rows, relative, 6);
    compare(
        floats(BoxVoting(rule, side, options_).vote(boxes, predictions, scores).value_or(Box{})),
        {expected.begin(), expected.end()});
  }

  Options options_;
  double tolerance_;
  ops::Random random_ = {5};
};

}  // namespace faf::kernels
