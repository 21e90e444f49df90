#include <bit>
#include <cmath>
#include <numeric>

#include "tests/cases/cases.h"

namespace faf::cases {
namespace {

Values normalised(Values values) {
  const double root =
      std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                static_cast<double>(values.size()));
  for (double& value : values) value /= root;
  return values;
}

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
    Values values = normalised(in.start[target]);
    for (int i = 0; i < in.count; ++i) values[i] *= factors[i % channels];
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

void build_classify(Rig& rig, int side, int channels) {
  const ops::SampleShape shape = {side, ops::kProjectedChannels};
  const Array in =
      rig.map(side, side, channels, [&](int target, int) { return rig.draw(0, 1 + 400 * target); });
  const Array projection =
      rig.array(Array::kFloat, channels * shape.channels, rig.uniform(-0.1, 0.1));
  const Array filter = rig.array(Array::kFloat, shape.filter_elements(), rig.uniform(-0.1, 0.1));
  const Array sample = rig.array(Array::kHalf, shape.elements());
  const Array scores = rig.array(Array::kFloat, shape.cells());
  const auto between = rig.builder().allocate<ops::Half>(in.count);
  rig.plan.add("classify", ops::Classify{{rig.batch, in.map, between},
                                         {rig.batch, between, projection.as<float>(),
                                          sample.as<ops::Half>(), shape.cells(), channels},
                                         {rig.batch, shape, sample.as<ops::Half>(),
                                          filter.as<float>(), scores.as<float>()}});
  rig.flops = 2.0 * shape.elements() * (channels + ops::kFilterTaps);
  const auto projected = [=](int t) {
    return reference::multiply(normalised(in.start[t]), projection.start[t], channels);
  };
  rig.expect("sample", sample, kHalfTolerance, projected);
  rig.expect("scores", scores, kHalfTolerance, [=](int t) {
    return reference::correlate({side, side, shape.channels, projected(t)}, filter.start[t]);
  });
}

// Both searches start with the upsampling.
void build_upsample(Rig& rig, int cells, bool windowed, bool for_candidates) {
  const int side = 16 * cells;
  // No candidate lies in the first column or row, where the monitor would take a search's
  // half-outside window for scattered loads.
  const Array scores = rig.array(Array::kFloat, cells * cells, [&](int, int at) {
    return rig.draw(-1, for_candidates && (at < cells || at % cells == 0) ? 0 : 1);
  });
  const Array out = rig.array(Array::kFloat, side * side);
  const runtime::Builder builder = rig.builder();
  const ops::Upsampling upsampling = {
      rig.backend.upload(ops::upsampling_basis(cells, side, windowed)),
      cells,
      side,
      scores.as<float>(),
      builder.allocate<float>(cells * side),
      out.as<float>()};
  const auto size =
      rig.array(Array::kFloat, 2, rig.uniform(side / 4.0, side / 2.0)).as<ops::Vec2>();
  const auto peaks = builder.allocate<ops::Peak>(ops::kCandidates);
  if (for_candidates) {
    rig.plan.add("peaks", ops::FindCandidates{
                              rig.batch, scores.as<float>(), cells, out.as<float>(), side, size,
                              peaks, builder.allocate<ops::Box>(ops::kCandidates), upsampling});
  } else {
    rig.plan.add("peaks",
                 ops::FindPeaks{rig.batch, out.as<float>(), side, size, peaks, 1, upsampling});
  }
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
                                       peaks.as<ops::Peak>()});
  rig.bytes = 8.0 * scores.count;
  rig.expect("peaks", peaks, 0, [=](int t) {
    Values found = reference::find_peaks(scores.start[t], side, mask.start[t][0], mask.start[t][1]);
    for (const int score : {0, 3})
      found[score] = std::bit_cast<int>(static_cast<float>(found[score]));
    return found;
  });
}

// Pyramids of different heights, each in a quarter of the map. Their tops are the answer.
void build_candidates(Rig& rig, int side, int hills) {
  const auto place = [=](int target, int hill, int axis) {
    const int quarter = (hill + target) >> axis & 1;
    return quarter * side / 2 + (7 * hill + 5 * axis + 3 * target) % (side / 4) + side / 8;
  };
  const auto height = [](int hill) { return 1 - 0.125 * hill; };
  const Array scores = rig.array(Array::kFloat, side * side, [=](int target, int at) {
    double score = -0.25;
    for (int hill = 0; hill < hills; ++hill) {
      const int steps = std::abs(at % side - place(target, hill, 0)) +
                        std::abs(at / side - place(target, hill, 1));
      score = std::max(score, height(hill) - steps / 64.0);
    }
    return score;
  });
  const int cells = side / 16;
  const Array cell_scores = rig.array(Array::kFloat, cells * cells, [=](int target, int at) {
    double score = -0.25;
    for (int hill = 0; hill < hills; ++hill) {
      const int steps = std::abs(at % cells - (place(target, hill, 0) + 8) / 16) +
                        std::abs(at / cells - (place(target, hill, 1) + 8) / 16);
      score = std::max(score, height(hill) - steps / 4.0);
    }
    return score;
  });
  const Array size = rig.array(Array::kFloat, 2, rig.uniform(10, 40));
  const Array peaks = rig.array(Array::kInt, 3 * ops::kCandidates);
  const Array boxes = rig.array(Array::kFloat, 4 * ops::kCandidates);
  rig.plan.add("candidates", ops::FindCandidates{rig.batch, cell_scores.as<float>(), cells,
                                                 scores.as<float>(), side, size.as<ops::Vec2>(),
                                                 peaks.as<ops::Peak>(), boxes.as<ops::Box>()});
  rig.bytes = 4.0 * (cell_scores.count + hills * 24 * 24);
  rig.expect("peaks", peaks, 0, [=](int t) {
    Values found(3 * ops::kCandidates);
    for (int hill = 0; hill < hills; ++hill) {
      found[3 * hill] = std::bit_cast<int>(static_cast<float>(height(hill)));
      for (const int axis : {0, 1}) found[3 * hill + 1 + axis] = place(t, hill, axis);
    }
    return found;
  });
  rig.expect("boxes", boxes, kFloatTolerance, [=](int t) {
    Values found;
    for (int i = 0; i < 4 * ops::kCandidates; ++i) {
      const double length = i / 4 < hills ? size.start[t][i % 2] : 0;
      const int centre = i / 4 < hills ? place(t, i / 4, i % 2) : 0;
      found.push_back(i % 4 < 2 ? centre - 0.5 - length / 2 : length);
    }
    return found;
  });
}

}  // namespace

Cases score_cases() {
  return {
      {"classifier/normalise", [](Rig& rig) { build_normalise(rig, kCells, false); }, true},
      {"classifier/projection", [](Rig& rig) { build_project(rig, kCells * kCells, 256); }, true},
      {"classifier/map to scores", [](Rig& rig) { build_classify(rig, kCells, 256); }, true},
      {"classifier/upsampling and peak search",
       [](Rig& rig) { build_upsample(rig, kCells, false, false); }, true},
      {"classifier/upsampling and candidate search",
       [](Rig& rig) { build_upsample(rig, kCells, false, true); }, true},
      {"ragged map to scores", [](Rig& rig) { build_classify(rig, 7, 48); }},
      {"largest map to scores", [](Rig& rig) { build_classify(rig, 24, 16); }},
      {"candidates", [](Rig& rig) { build_candidates(rig, 256, 4); }},
      {"fewer maxima than candidates", [](Rig& rig) { build_candidates(rig, 128, 2); }},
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
      {"upsampling with a window", [](Rig& rig) { build_upsample(rig, 6, true, false); }},
      {"upsampling wider than a block", [](Rig& rig) { build_upsample(rig, 18, false, true); }},
      {"peaks in many bands", [](Rig& rig) { build_peaks(rig, 160, -1, 1); }},
      {"peaks", [](Rig& rig) { build_peaks(rig, 48, -1, 1); }},
      {"peaks below zero", [](Rig& rig) { build_peaks(rig, 16, -2, -1); }},
  };
}

}  // namespace faf::cases
