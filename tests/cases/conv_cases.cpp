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
};

struct Maps {
  Maps(Rig& rig, int height, int width, Channels channels, const Rig::Fill& fill)
      : of{rig.map(height, width, channels[0], fill),
           rig.map(height / 2, width / 2, channels[1], fill)} {}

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
      rig.flops += 2.0 * static_cast<double>(values.size()) *
                   std::min(from.height * from.width, to.height * to.width);
    }
  }

  ops::OctaveKernel device;
  reference::OctaveLayer host;
};

void build_conv(Rig& rig, const ConvShape& shape) {
  const int height = ops::ceil_div(shape.height, shape.stride);
  const int width = ops::ceil_div(shape.width, shape.stride);
  const Maps in(rig, shape.height, shape.width, shape.in, rig.uniform(-0.5, 1.5));
  const Maps out(rig, height, width, shape.out, Rig::stale);
  const Maps skip(rig, height * shape.skip_stride, width * shape.skip_stride,
                  shape.identity_skip ? shape.out : shape.skip, rig.uniform(-1, 1));
  const Weights weights(rig, in, out, shape.size, shape.stride, shape.paths);
  const Weights skip_weights(rig, skip, out, shape.skip[0] > 0 ? 1 : 0, shape.skip_stride,
                             shape.skip[0] > 0 ? shape.paths : "");
  const Values bias = rig.draw_values(shape.out[0] + shape.out[1], -1, 1);
  rig.plan.add("conv",
               ops::OctaveConv{rig.batch, in.device(), weights.device, out.device(),
                               rig.upload(bias), shape.relu, skip.device(), skip_weights.device});

  const bool int8 = rig.backend.name().find("int8") != std::string::npos;
  for (int to = 0; to < 2; ++to) {
    if (shape.out[to] == 0) continue;
    rig.expect(to == 0 ? "high" : "low", out.of[to], int8 ? kInt8Tolerance : rig.map_tolerance(),
               [=](int target) {
                 reference::Pair sum = out.host(target);
                 for (size_t i = 0; i < sum[to].values.size(); ++i)
                   sum[to].values[i] = bias[to * shape.out[0] + i % shape.out[to]];
                 octave_conv(in.host(target), weights.host, sum);
                 if (shape.identity_skip) add_to(sum[to], skip.host(target)[to]);
                 octave_conv(skip.host(target), skip_weights.host, sum);
                 for (double& value : sum[to].values)
                   value = shape.relu ? std::max(value, 0.0) : value;
                 return sum[to].values;
               });
  }
}

Case conv(const std::string& name, const ConvShape& shape, bool timed = false) {
  return {"conv/" + name, [shape](Rig& rig) { build_conv(rig, shape); }, timed};
}

Case max_pool(const std::string& name, int height, int width, int channels, bool timed = false) {
  const auto build = [=](Rig& rig) {
    const Array in = rig.map(height, width, channels, rig.uniform(-3, 1));
    const Array out = rig.map((height + 1) / 2, (width + 1) / 2, channels);
    rig.plan.add("max_pool", ops::MaxPool{rig.batch, in.map, out.map});
    rig.bytes = static_cast<double>(rig.backend.element_bytes()) * (in.count + out.count);
    rig.expect("out", out, 0,
               [=](int target) { return reference::max_pool(in.grid(target)).values; });
  };
  return {name, build, timed};
}

}  // namespace

Cases conv_cases() {
  const Channels half = {64, 64};
  return {
      conv("stem", {288, 288, {4, 0}, {64, 0}, 7, 2}, true),
      conv("first octave layer", {72, 72, {64, 0}, {32, 32}}, true),
      conv("layer1",
           {.height = 72, .width = 72, .in = {32, 32}, .out = {32, 32}, .identity_skip = true},
           true),
      conv("layer2, stride 2", {72, 72, {32, 32}, half, 3, 2}, true),
      conv("layer2", {.height = 36, .width = 36, .in = half, .out = half, .identity_skip = true},
           true),
      conv("layer2, high to high",
           {.height = 36, .width = 36, .in = half, .out = {64, 0}, .paths = "hh"}, true),
      conv("layer2, high to low",
           {.height = 36, .width = 36, .in = half, .out = {0, 64}, .paths = "hl"}, true),
      conv("layer2, low to high",
           {.height = 36, .width = 36, .in = half, .out = {64, 0}, .paths = "lh"}, true),
      conv("layer2, low to low",
           {.height = 36, .width = 36, .in = half, .out = {0, 64}, .paths = "ll"}, true),
      conv("layer2 plain (alpha 0)",
           {.height = 36, .width = 36, .in = {128, 0}, .out = {128, 0}, .identity_skip = true},
           true),
      conv("layer3, stride 2", {36, 36, half, {128, 128}, 3, 2}, true),
      conv("layer3",
           {.height = 18, .width = 18, .in = {128, 128}, .out = {128, 128}, .identity_skip = true},
           true),
      conv("last octave layer",
           {.height = 18, .width = 18, .in = {128, 128}, .out = {256, 0}, .skip = {128, 128}},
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
      conv("small stem", {10, 16, {4, 0}, {16, 0}, 7, 2}),
  };
}

Cases max_pool_cases() {
  return {max_pool("max-pool", 144, 144, 64, true), max_pool("max-pool, odd sides", 19, 7, 16)};
}

}  // namespace faf::cases
