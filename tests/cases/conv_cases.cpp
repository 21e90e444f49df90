#include <algorithm>
#include <cmath>

#include "tests/cases/cases.h"

namespace faf::cases {
namespace {

using Channels = std::array<int, 2>;  // High, low.

// 8-bit rounding over a few hundred products; a wrong tap or channel is off by ten times this.
constexpr double kInt8Tolerance = 2e-2;

struct ConvShape {
  int height, width;
  Channels in, out;
  int size = 3;
  int stride = 1;
  bool relu = true;
  bool identity_skip = false;
  Channels skip = {};  // The input of a 1 x 1 shortcut.
  int skip_stride = 1;
  std::string_view paths = "hh hl lh ll";
  bool focused = false;
  bool padded = true;
};

struct Maps {
  Maps(Rig& rig, int height, int width, Channels channels, const Rig::Fill& fill)
      : of{rig.map(height, width, channels[0], fill),
           rig.map(height / 2, width / 2, channels[1], fill)} {
    rig.bytes += static_cast<double>(rig.backend.element_bytes()) * (of[0].count + of[1].count);
  }

  ops::Octaves device() const { return {of[0].map, of[1].map}; }
  reference::Pair host(int target) const { return {of[0].grid(target), of[1].grid(target)}; }

  std::array<Array, 2> of;
};

struct Weights {
  Weights(Rig& rig, const Maps& in, const Maps& out, int size, int stride, std::string_view paths)
      : device{size, stride} {
    host.stride = stride;
    reference::Kernel* const kernels[2][2] = {{&host.hh, &host.hl}, {&host.lh, &host.ll}};
    for (int path = 0; path < 4; ++path) {
      const ops::Map& from = in.of[path / 2].map;
      const ops::Map& to = out.of[path % 2].map;
      if (!from || !to ||
          paths.find(std::string{"hl"[path / 2], "hl"[path % 2]}) == std::string_view::npos)
        continue;
      const int depth = size * size * from.channels;
      const Values values =
          rig.draw_values(to.channels * depth, -2 / std::sqrt(depth), 2 / std::sqrt(depth));
      *kernels[path / 2][path % 2] = {to.channels, size, values};
      const std::vector<float> floats(values.begin(), values.end());
      device.paths[path / 2][path % 2] =
          rig.backend.pack({floats, to.channels, size, from.channels});
      rig.bytes += 2.0 * static_cast<double>(values.size());
      rig.flops += 2.0 * static_cast<double>(values.size()) *
                   std::min(from.height * from.width, to.height * to.width);
    }
  }

  ops::OctaveKernel device;
  reference::OctaveLayer host;
};

double tolerance(const Rig& rig) {
  return rig.backend.name().find("int8") != std::string::npos ? kInt8Tolerance
                                                              : rig.map_tolerance();
}

// Maps, and what they should hold once the plan has run.
struct Made {
  Maps maps;
  std::function<reference::Pair(int target)> expected;
};

Made input(Rig& rig, const ConvShape& shape) {
  const Maps in(rig, shape.height, shape.width, shape.in, rig.uniform(-0.5, 1.5));
  return {in, [in](int target) { return in.host(target); }};
}

// At stride 8 with a halo of 1. The last one lies over a corner.
constexpr double kFocusBoxes[3][4] = {{20, 33, 27, 22}, {0, 0, 9, 9}, {60, -30, 90, 41}};

void keep_outside_focus(const Grid& before, int target, Grid& grid) {
  const auto reaches = [&](int cell, int axis) {
    const double* const box = kFocusBoxes[target];
    return cell + 2 > box[axis] / 8 && cell - 2 < (box[axis] + box[axis + 2]) / 8;
  };
  for (int i = 0; i < std::ssize(grid.values); ++i) {
    const int cell = i / grid.channels;
    if (!reaches(cell % grid.width, 0) || !reaches(cell / grid.width, 1))
      grid.values[i] = before.values[i];
  }
}

Made add_layer(Rig& rig, const ConvShape& shape, const Made& in) {
  const int height =
      shape.padded ? ops::ceil_div(shape.height, shape.stride) : shape.height - shape.size + 1;
  const int width =
      shape.padded ? ops::ceil_div(shape.width, shape.stride) : shape.width - shape.size + 1;
  const Maps out(rig, height, width, shape.out, Rig::stale);
  const Maps skip(rig, height * shape.skip_stride, width * shape.skip_stride,
                  shape.identity_skip ? shape.out : shape.skip, rig.uniform(-1, 1));
  Weights weights(rig, in.maps, out, shape.size, shape.stride, shape.paths);
  weights.device.padded = weights.host.padded = shape.padded;
  const Weights skip_weights(rig, skip, out, shape.skip[0] > 0 ? 1 : 0, shape.skip_stride,
                             shape.skip[0] > 0 ? shape.paths : "");
  const Values bias = rig.draw_values(shape.out[0] + shape.out[1], -1, 1);
  ops::Focus focus = {};
  if (shape.focused) {
    focus = {
        rig.array(Array::kFloat, 4, [](int t, int i) { return kFocusBoxes[t][i]; }).as<ops::Box>(),
        8, 1};
  }
  rig.plan.add("conv", ops::OctaveConv{rig.batch, in.maps.device(), weights.device, out.device(),
                                       rig.upload(bias), shape.relu, skip.device(),
                                       skip_weights.device, focus});

  const auto expected = [=](int target) {
    reference::Pair sum = out.host(target);
    for (int to = 0; to < 2; ++to) {
      for (size_t i = 0; i < sum[to].values.size(); ++i)
        sum[to].values[i] = bias[to * shape.out[0] + i % shape.out[to]];
      if (shape.identity_skip) add_to(sum[to], skip.host(target)[to]);
    }
    octave_conv(in.expected(target), weights.host, sum);
    octave_conv(skip.host(target), skip_weights.host, sum);
    for (Grid& grid : sum) {
      if (shape.relu) rectify(grid);
    }
    if (shape.focused) keep_outside_focus(out.host(target)[0], target, sum[0]);
    return sum;
  };
  return {out, expected};
}

void expect(Rig& rig, const std::string& what, const Made& made) {
  for (int to = 0; to < 2; ++to) {
    if (!made.maps.of[to].map) continue;
    rig.expect(what + (to == 0 ? "high" : "low"), made.maps.of[to], tolerance(rig),
               [=](int target) { return made.expected(target)[to].values; });
  }
}

// Each layer has an input of its own.
Case side_by_side(const std::string& name, const std::vector<ConvShape>& shapes) {
  return {"conv/" + name, [shapes](Rig& rig) {
            for (size_t i = 0; i < shapes.size(); ++i)
              expect(rig, faf::format("layer {}, ", i),
                     add_layer(rig, shapes[i], input(rig, shapes[i])));
          }};
}

// Each layer reads the one before it.
Case layers(const std::string& name, const std::vector<ConvShape>& shapes, bool timed = false) {
  const auto build = [shapes](Rig& rig) {
    Made made = input(rig, shapes[0]);
    for (const ConvShape& shape : shapes) made = add_layer(rig, shape, made);
    expect(rig, "", made);
  };
  return {"conv/" + name, build, timed};
}

Case conv(const std::string& name, const ConvShape& shape, bool timed = false) {
  return layers(name, {shape}, timed);
}

void build_stem(Rig& rig, int height, int width, int channels) {
  constexpr int kTaps = ops::Stem::kSize * ops::Stem::kSize;
  const Array in = rig.map(height, width, ops::kImageChannels, rig.uniform(-2, 2));
  const Array out = rig.map(height / 4, width / 4, channels);
  const Values bias = rig.draw_values(channels, -2, 1);
  reference::OctaveLayer layer = {
      .hh = {channels, ops::Stem::kSize, {}}, .hl = {}, .lh = {}, .ll = {}, .stride = 2};
  std::vector<float> weights;
  for (int tap = 0; tap < channels * kTaps; ++tap) {
    for (const double weight : rig.draw_values(ops::Stem::kInputs, -0.15, 0.15)) {
      weights.push_back(static_cast<float>(weight));
      layer.hh.weights.push_back(weight);
    }
    layer.hh.weights.push_back(0);
  }
  rig.plan.add(
      "stem", ops::Stem{rig.batch, in.map,
                        rig.backend.pack({weights, channels, ops::Stem::kSize, ops::Stem::kInputs}),
                        rig.upload(bias), out.map});
  rig.flops = 2.0 * 4 * out.count * kTaps * ops::Stem::kInputs;
  rig.bytes = static_cast<double>(rig.backend.element_bytes()) * (in.count + out.count);
  rig.expect("out", out, tolerance(rig), [=](int target) {
    reference::Pair sum = {Grid{height / 2, width / 2, channels}, {}};
    for (size_t i = 0; i < sum[0].values.size(); ++i) sum[0].values[i] = bias[i % channels];
    octave_conv({in.grid(target), {}}, layer, sum);
    rectify(sum[0]);
    return max_pool(sum[0], 1).values;
  });
}

Case stem(const std::string& name, int height, int width, int channels, bool timed = false) {
  return {"conv/" + name, [=](Rig& rig) { build_stem(rig, height, width, channels); }, timed};
}

}  // namespace

Cases conv_cases() {
  const int at4 = kCrop / 4;
  const int at8 = kCrop / 8;
  const Channels half = {64, 64};
  return {

      conv("first octave layer", {at4, at4, {64, 0}, {32, 32}}, true),
      conv("layer1",
           {.height = at4, .width = at4, .in = {32, 32}, .out = {32, 32}, .identity_skip = true},
           true),
      conv("layer2, stride 2", {at4, at4, {32, 32}, half, 3, 2}, true),
      conv("layer2", {.height = at8, .width = at8, .in = half, .out = half, .identity_skip = true},
           true),
      conv("layer2, high to high",
           {.height = at8, .width = at8, .in = half, .out = {64, 0}, .paths = "hh"}, true),
      conv("layer2, high to low",
           {.height = at8, .width = at8, .in = half, .out = {0, 64}, .paths = "hl"}, true),
      conv("layer2, low to high",
           {.height = at8, .width = at8, .in = half, .out = {64, 0}, .paths = "lh"}, true),
      conv("layer2, low to low",
           {.height = at8, .width = at8, .in = half, .out = {0, 64}, .paths = "ll"}, true),
      conv("layer2 plain (alpha 0)",
           {.height = at8, .width = at8, .in = {128, 0}, .out = {128, 0}, .identity_skip = true},
           true),
      conv("layer3, stride 2", {at8, at8, half, {128, 128}, 3, 2}, true),
      conv("layer3",
           {.height = kCells,
            .width = kCells,
            .in = {128, 128},
            .out = {128, 128},
            .identity_skip = true},
           true),
      conv("last octave layer",
           {.height = kCells,
            .width = kCells,
            .in = {128, 128},
            .out = {256, 0},
            .skip = {128, 128}},
           true),
      conv("uneven split", {.height = 14,
                            .width = 10,
                            .in = {48, 16},
                            .out = {16, 48},
                            .relu = false,
                            .identity_skip = true}),
      conv("uneven split, stride 2", {28, 12, {16, 48}, {48, 16}, 3, 2}),
      conv("strided octave shortcut", {.height = 6,
                                       .width = 14,
                                       .in = {32, 16},
                                       .out = {32, 16},
                                       .skip = {16, 16},
                                       .skip_stride = 2}),
      conv("first layer with shortcut",
           {.height = 12, .width = 6, .in = {16, 16}, .out = {16, 16}, .skip = {32, 0}}),
      conv("first layer, stride 2", {12, 20, {32, 0}, {16, 16}, 3, 2}),
      conv("last layer, stride 2", {12, 20, {16, 16}, {32, 0}, 3, 2}),
      conv("plain, odd sides, stride 2", {23, 7, {16, 0}, {80, 0}, 3, 2}),
      conv("strided plain shortcut", {.height = 5,
                                      .width = 11,
                                      .in = {32, 0},
                                      .out = {32, 0},
                                      .skip = {16, 0},
                                      .skip_stride = 2}),
      conv("one pixel", {1, 1, {16, 0}, {16, 0}, 1}),
      conv("5 x 5", {4, 6, {16, 16}, {16, 16}, 5}),
      conv("deep enough to split", {4, 6, {64, 80}, {48, 16}}),
      conv("deep enough to split, one path", {5, 3, {256, 0}, {32, 0}}),
      conv("unpadded 6 x 6",
           {.height = 23, .width = 9, .in = {16, 0}, .out = {48, 0}, .size = 6, .padded = false}),
      conv("only upsampled",
           {.height = 6, .width = 4, .in = {16, 16}, .out = {16, 0}, .paths = "lh"}),
      conv("focused", {.height = 22, .width = 12, .in = {16, 16}, .out = {48, 0}, .focused = true}),
      layers("a run that pools for itself", {{12, 20, {16, 0}, {16, 32}},
                                             {12, 20, {16, 32}, {32, 16}},
                                             {12, 20, {32, 16}, {16, 16}, 3, 2}}),
      layers("a run of plain layers", {{5, 6, {16, 0}, {16, 0}}, {5, 6, {16, 0}, {16, 0}}}),
      side_by_side("layers that share a launch",
                   {{.height = 12, .width = 10, .in = {16, 16}, .out = {16, 0}, .focused = true},
                    {.height = 3, .width = 5, .in = {32, 0}, .out = {48, 0}, .relu = false}}),
  };
}

Cases stem_cases() {
  return {stem("stem with max-pool", kCrop, kCrop, 64, true), stem("small stem", 12, 16, 16),
          stem("ragged stem", 76, 36, 80)};
}

}  // namespace faf::cases
