#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/score/upsample.h"
#include "tests/cases/cases.h"

namespace faf::cases {
namespace {

void build_normalise(Rig& rig, int side, bool dropout) {
  const int channels = dropout ? 48 : 256;
  const Array in =
      rig.map(side, side, channels, [&](int target, int) { return rig.draw(0, 1 + 4 * target); });
  const Array out = rig.array(Array::kHalf, in.count);
  const Values factors = dropout ? rig.draw_values(channels, 0, 2) : Values(channels, 1);
  rig.plan.add("normalise", ops::NormaliseFeatures{rig.batch, in.map, out.as<ops::Half>(),
                                                   dropout ? rig.upload(factors) : nullptr});
  rig.bytes = (static_cast<double>(rig.backend.element_bytes()) + 2) * in.count;
  rig.expect("out", out, kHalfTolerance, [=](int target) {
    Values values = in.start[target];
    const double root =
        std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / in.count);
    for (int i = 0; i < in.count; ++i) values[i] *= factors[i % channels] / root;
    return values;
  });
}

void build_project(Rig& rig, int cells, int channels) {
  const Array in = rig.array(Array::kHalf, cells * channels, rig.uniform(0, 2));
  const Array projection =
      rig.array(Array::kFloat, channels * ops::kProjectedChannels, rig.uniform(-0.1, 0.1));
  const Array out = rig.array(Array::kHalf, cells * ops::kProjectedChannels);
  rig.plan.add("project", ops::Project{rig.batch, in.as<ops::Half>(), projection.as<float>(),
                                       out.as<ops::Half>(), cells, channels});
  rig.flops = 2.0 * out.count * channels;
  rig.expect("out", out, kHalfTolerance, [=](int t) {
    return reference::multiply(in.start[t], projection.start[t], channels);
  });
}

void build_correlate(Rig& rig, ops::SampleShape shape) {
  const Array sample = rig.array(Array::kHalf, shape.elements(), rig.uniform(-1, 1));
  const Array filter = rig.array(Array::kFloat, shape.filter_elements(), rig.uniform(-0.1, 0.1));
  const Array scores = rig.array(Array::kFloat, shape.cells());
  rig.plan.add("correlate", ops::Correlate{rig.batch, shape, sample.as<ops::Half>(),
                                           filter.as<float>(), scores.as<float>()});
  rig.flops = 2.0 * shape.cells() * filter.count;
  rig.expect("scores", scores, kFloatTolerance, [=](int t) {
    return reference::correlate({shape.side, shape.side, shape.channels, sample.start[t]},
                                filter.start[t]);
  });
}

void build_upsample(Rig& rig, int cells, bool windowed) {
  const int side = 16 * cells;
  const Array scores = rig.array(Array::kFloat, cells * cells, rig.uniform(-1, 1));
  const Array out = rig.array(Array::kFloat, side * side);
  const auto basis = ops::Matrix::row_major(
      {rig.backend.upload(ops::upsampling_basis(cells, side, windowed))}, cells, side);
  const auto wide = rig.builder().allocate<float>(cells * side);
  for (const ops::MatMul& op :
       upsample_scores(rig.batch, basis, scores.as<float>(), wide, out.as<float>()))
    rig.plan.add("upsample", op);
  rig.flops = 2.0 * cells * side * (cells + side);
  rig.expect("out", out, kFloatTolerance, [=](int target) {
    Values values = reference::upsample_by_spectrum(scores.start[target], cells, side);
    const auto hann = [&](int at) {
      return std::pow(std::cos(std::numbers::pi * (at - side / 2.0) / (side + 2)), 2);
    };
    for (int i = 0; windowed && i < side * side; ++i) values[i] *= hann(i % side) * hann(i / side);
    return values;
  });
}

// Random halves hold many ties for the maximum.
void build_peaks(Rig& rig, int side, double low, double high) {
  const Array scores = rig.array(Array::kFloat, side * side, rig.uniform(low, high));
  const Array mask = rig.array(Array::kFloat, 2, rig.uniform(side / 4.0, side));
  const Array peaks = rig.array(Array::kInt, 6);
  rig.plan.add("peaks", ops::FindPeaks{rig.batch, scores.as<float>(), side, mask.as<ops::Vec2>(),
                                       peaks.as<ops::Peaks>()});
  rig.bytes = 8.0 * scores.count;
  rig.expect("peaks", peaks, 0, [=](int t) {
    Values found = reference::find_peaks(scores.start[t], side, mask.start[t][0], mask.start[t][1]);
    for (const int score : {0, 3})
      found[score] = std::bit_cast<int>(static_cast<float>(found[score]));
    return found;
  });
}

}  // namespace

Cases score_cases() {
  return {
      {"classifier/normalise", [](Rig& rig) { build_normalise(rig, kCells, false); }, true},
      {"classifier/projection", [](Rig& rig) { build_project(rig, kCells * kCells, 256); }, true},
      {"classifier/correlation",
       [](Rig& rig) {
         build_correlate(rig, {kCells, 64});
       },
       true},
      {"classifier/score upsampling", [](Rig& rig) { build_upsample(rig, kCells, false); }, true},
      {"classifier/peak search", [](Rig& rig) { build_peaks(rig, kCrop, -1, 1); }, true},
      {"normalise with dropout", [](Rig& rig) { build_normalise(rig, 5, true); }},
      {"ragged projection", [](Rig& rig) { build_project(rig, 61, 48); }},
      {"largest correlation",
       [](Rig& rig) {
         build_correlate(rig, {24, 128});
       }},
      {"correlation smaller than the filter",
       [](Rig& rig) {
         build_correlate(rig, {3, 64});
       }},
      {"upsampling with a window", [](Rig& rig) { build_upsample(rig, 6, true); }},
      {"peaks", [](Rig& rig) { build_peaks(rig, 48, -1, 1); }},
      {"peaks below zero", [](Rig& rig) { build_peaks(rig, 16, -2, -1); }},
  };
}

}  // namespace faf::cases
