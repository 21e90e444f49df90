#include <algorithm>
#include <cmath>

#include "tests/cases/boxes.h"
#include "tests/cases/cases.h"

namespace faf::cases {
namespace {

struct Depth {
  int codewords, window;
};

void build_histograms(Rig& rig, int side, const std::vector<Depth>& depths, bool plain) {
  ops::Histograms op = {rig.batch, {}, {}, plain};
  std::vector<Array> codes;
  for (const auto& [codewords, window] : depths) {
    // The first cell is all zeros.
    codes.push_back(
        rig.map(side + window - 1, side + window - 1, codewords,
                [&, count = codewords](int, int i) { return i < count ? 0 : rig.draw(-3, 3); }));
    op.depths[codes.size() - 1] = {codes.back().map, window};
    rig.bytes += static_cast<double>(rig.backend.element_bytes() + 2) * codes.back().count;
  }
  const Array roots = rig.array(Array::kHalf, op.shape().elements());
  op.roots = roots.as<ops::Half>();
  rig.plan.add("histograms", op);
  rig.expect("roots", roots, kHalfTolerance, [=](int target) {
    std::vector<Grid> pooled;
    for (size_t i = 0; i < depths.size(); ++i)
      pooled.push_back(histograms(codes[i].grid(target), depths[i].window, plain));
    Values joined;
    for (int cell = 0; cell < side * side; ++cell) {
      for (const Grid& grid : pooled) {
        for (const double value : std::span(&grid.values[cell * grid.channels], grid.channels))
          joined.push_back(plain ? value : std::sqrt(value));
      }
    }
    return joined;
  });
}

// Calls visit(tap, y, x, place among the responses).
template <class Visit>
void for_each_response(int side, const Visit& visit) {
  for (int i = 0; i < 16 * side * side; ++i) {
    const int tap = i % 16;
    const int y = i / 16 / side;
    const int x = i / 16 % side;
    visit(tap, y, x, ((tap % 4 * side + x) * 4 + tap / 4) * 24 + y);
  }
}

void build_resemble(Rig& rig, ops::SampleShape shape) {
  const Array roots = rig.array(Array::kHalf, shape.elements(), rig.uniform(0, 0.2));
  const Array taps = rig.array(Array::kFloat, shape.filter_elements(), rig.uniform(-0.1, 0.3));
  const Array responses = rig.array(Array::kFloat, ops::Resemble::response_count(shape.side),
                                    [](int, int) { return 0.125; });
  rig.plan.add("resemble", ops::Resemble{rig.batch, shape, roots.as<ops::Half>(), taps.as<float>(),
                                         responses.as<float>()});
  rig.flops = 2.0 * shape.cells() * taps.count;
  rig.expect("responses", responses, kFloatTolerance, [=](int t) {
    const Values sums = reference::multiply(roots.start[t], reference::transpose(taps.start[t], 16),
                                            shape.channels);
    Values placed = responses.start[t];
    for_each_response(shape.side, [&](int tap, int y, int x, int place) {
      placed[place] = sums[(y * shape.side + x) * 16 + tap];
    });
    return placed;
  });
}

double signed_power(double x, double power) {
  return std::copysign(std::pow(std::abs(x), power), x);
}

void build_blend(Rig& rig, const ops::TapGrid& grid, float rate, const Rect& typical) {
  const ops::SampleShape shape = grid.shape;
  const Array roots = rig.array(Array::kHalf, shape.elements(), rig.uniform(0, 0.2));
  const Array box = boxes_near(rig, 1, typical, 5);
  const Values weights = rig.draw_values(shape.channels, -0.5, 2);
  const Array kept = rig.array(Array::kFloat, shape.filter_elements(), [&](int, int i) {
    return rate == 1 ? NAN : weights[i % shape.channels] * rig.draw(0, 0.2);
  });
  rig.plan.add("blend",
               ops::BlendTemplate{rig.batch, grid, roots.as<ops::Half>(), box.as<ops::Box>(),
                                  rig.upload(weights), rate, kept.as<float>()});
  rig.bytes = 16.0 * kept.count;
  rig.expect("template", kept, kFloatTolerance, [=](int t) {
    Grid map = {shape.side, shape.side, shape.channels, roots.start[t]};
    for (double& value : map.values) value *= value;
    Rect at = box_at(box, t, 0);
    for (int axis = 0; axis < 2; ++axis)
      at[axis] = (at[axis] + at[2 + axis] / 2 - (grid.crop_side - 1) / 2.0) / 8;
    Values blended = sample_taps(map, at, grid.follows_box);
    for (int i = 0; i < kept.count; ++i) {
      const double weight = weights[i % shape.channels];
      const double old = rate == 1 ? 0 : signed_power(kept.start[t][i] / weight, 2);
      blended[i] = weight * std::sqrt(std::lerp(old, blended[i], static_cast<double>(rate)));
    }
    return blended;
  });
}

void build_match(Rig& rig, const ops::TapGrid& grid, int crops, const Rect& typical) {
  const int side = grid.shape.side;
  const Array size =
      rig.array(Array::kFloat, 2, [&](int, int i) { return typical[2 + i] + rig.draw(-4, 4); });
  const Array peaks = rig.array(Array::kFloat, 6);
  const Array box = rig.array(Array::kFloat, 4);
  const Array candidates = rig.array(Array::kFloat, 8);
  ops::MatchTemplate op = {rig.batch,
                           grid,
                           crops,
                           {},
                           size.as<ops::Vec2>(),
                           20,
                           -12,
                           1.08F,
                           0.98F,
                           0.25F,
                           3,
                           0.5F,
                           peaks.as<ops::Peak>(),
                           box.as<ops::Box>(),
                           candidates.as<ops::Box>()};
  std::vector<Array> responses;
  for (int crop = 0; crop < crops; ++crop) {
    responses.push_back(
        rig.array(Array::kFloat, ops::Resemble::response_count(side), rig.uniform(0, 1)));
    op.responses[crop] = responses.back().as<float>();
  }
  rig.plan.add("match", op);
  rig.bytes = 8.0 * crops * responses[0].count;

  const auto matched = [=](int t) {
    reference::Search search = {{},
                                grid.follows_box,
                                size.start[t][0],
                                size.start[t][1],
                                op.gain,
                                op.bias,
                                op.scale_step,
                                op.scale_penalty,
                                op.window_influence,
                                op.sharpness,
                                op.aspect_share};
    for (const Array& crop : responses) {
      Grid& map = search.responses.emplace_back(Grid{side, side, 16});
      for_each_response(side, [&](int tap, int y, int x, int place) {
        map.at(y, x, tap) = crop.start[t][place];
      });
    }
    return match(search);
  };
  const double middle = (grid.crop_side - 1) / 2.0;
  rig.expect("box", box, 1e-4, [=](int t) {
    const auto [x, y, w, h] = matched(t).box;
    return Values{middle + 8 * x - w / 2, middle + 8 * y - h / 2, w, h};
  });
  rig.expect("candidates", candidates, 1e-4, [=](int t) {
    const reference::Match found = matched(t);
    const double w = size.start[t][0];
    const double h = size.start[t][1];
    Values boxes;
    for (const double* const centre : {found.box.data(), found.rival.data()})
      boxes.insert(boxes.end(),
                   {middle + 8 * centre[0] - w / 2, middle + 8 * centre[1] - h / 2, w, h});
    return boxes;
  });
  // The ints, read as floats, are too small to count. So they get an expectation of their own.
  rig.expect("scores", peaks, 1e-4, [=](int t) {
    const reference::Match found = matched(t);
    return Values{1 / (1 + std::exp(-found.logit / 4)),       0, 0,
                  1 / (1 + std::exp(-found.rival_logit / 4)), 0, 0};
  });
  for (const int which : {0, 1}) {
    rig.expect("place " + std::to_string(which), peaks.part(Array::kInt, 3 * which + 1, 2), 0,
               [=](int t) {
                 const reference::Match found = matched(t);
                 const double* const centre = which == 0 ? found.box.data() : found.rival.data();
                 return Values{std::floor(middle + 8 * centre[0] + 1),
                               std::floor(middle + 8 * centre[1] + 1)};
               });
  }
}

void build_max_pool(Rig& rig, int height, int width, int channels) {
  const Array in = rig.map(height, width, channels, rig.uniform(-3, 1));
  const Array out = rig.map((height - 1) / 2, (width - 1) / 2, channels);
  rig.plan.add("max_pool", ops::MaxPool{rig.batch, in.map, out.map});
  rig.bytes = static_cast<double>(rig.backend.element_bytes()) * (in.count + out.count);
  rig.expect("out", out, 0, [=](int target) { return max_pool(in.grid(target), 0).values; });
}

void build_fold(Rig& rig, int height, int width) {
  const Array in = rig.map(height, width, 4, rig.uniform(-3, 1));
  const Array out = rig.map(height / 2, width / 2, 16);
  rig.plan.add("fold", ops::FoldPixels{rig.batch, in.map, out.map});
  rig.bytes = static_cast<double>(rig.backend.element_bytes()) * (in.count + out.count);
  rig.expect("out", out, 0, [=](int target) {
    Grid folded = out.grid(target);
    for (int i = 0; i < in.count; ++i) {
      const int y = i / 4 / width;
      const int x = i / 4 % width;
      folded.at(y / 2, x / 2, y % 2 * 8 + x % 2 * 4 + i % 4) = in.start[target][i];
    }
    return folded.values;
  });
}

template <class... Parameters, class... Arguments>
Case with(const std::string& name, void (*build)(Rig&, Parameters...),
          const Arguments&... arguments) {
  return {name, [=](Rig& rig) { build(rig, arguments...); }, name.starts_with("histogram/")};
}

}  // namespace

Cases histogram_cases() {
  using Depths = std::vector<Depth>;
  const ops::TapGrid light = {160, {18, 128}, true};
  const ops::TapGrid paper = {256, {20, 512}, false};
  const Rect usual = {55, 60, 46, 46};
  return {with("histogram/bag of features, two depths", build_histograms, 18,
               Depths{{64, 3}, {64, 3}}, false),
          with("histogram/Bhattacharyya responses", build_resemble, light.shape),
          with("histogram/search of places and sizes", build_match, light, 1, usual),
          with("histogram/template blend", build_blend, light, 0.01F, usual),
          with("histogram/AlexNet's max-pool", build_max_pool, 123, 123, 48),
          with("histogram/AlexNet's folded pixels", build_fold, 256, 256),
          with("the paper's histograms", build_histograms, 5, Depths{{256, 5}, {256, 3}}, false),
          with("one depth", build_histograms, 7, Depths{{48, 1}}, false),
          with("plain features", build_histograms, 3, Depths{{16, 2}, {32, 3}}, true),
          with("the paper's responses", build_resemble, paper.shape),
          with("the largest responses", build_resemble, ops::SampleShape{24, 32}),
          with("search of three crops", build_match, paper, 3, usual),
          with("search of three crops for a box", build_match, light, 3, usual),
          with("search for a thin box", build_match, ops::TapGrid{192, {22, 64}, true}, 1,
               Rect{0, 0, 150, 14}),
          with("first template", build_blend, paper, 1.0F, Rect{100, 100, 60, 60}),
          with("template over the border", build_blend, light, 0.5F, Rect{110, -40, 120, 70}),
          with("max-pool, even sides", build_max_pool, 8, 12, 16),
          with("small fold", build_fold, 6, 10)};
}

}  // namespace faf::cases
