#include "tests/library/kernel_checks.h"
#include "tests/runtime/allocations.h"

namespace faf::kernels {
namespace {

using doctest::Contains;
const Options kCpu = {.device = {Device::Kind::kCpu}, .threads = 2};

TEST_CASE("the public kernels match the references on the CPU") {
  Checks checks(kCpu, 1e-4);
  checks.convolutions();
  checks.pooling();
  checks.voting();
  Checks({.device = kCpu.device, .exact_cpu = false}, 0.03).convolutions();
}

TEST_CASE("the public kernels refuse wrong shapes and then run without allocating") {
  const std::vector<float> weights(16 * 3 * 3 * 16);
  const OctaveConvolution::Layer plain = {
      .height = 6, .width = 6, .inputs = {16}, .outputs = {16}, .hh = weights};
  const auto refused = [&](const char* cause, const auto& change) {
    OctaveConvolution::Layer layer = plain;
    change(layer);
    CHECK_THROWS_WITH_AS(OctaveConvolution(layer, kCpu), Contains(cause), std::invalid_argument);
  };
  refused("multiple of 16", [](auto& layer) { layer.inputs.high = 3; });
  refused("height is -6", [](auto& layer) { layer.height = -6; });
  refused("stride is 0", [](auto& layer) { layer.stride = 0; });
  refused("hl has 0 elements, but must have 2304", [](auto& layer) { layer.outputs.low = 16; });
  refused("the bias has 2304", [](auto& layer) { layer.bias = layer.hh; });
  refused("2^28", [](auto& layer) { layer.height = layer.width = layer.batch = 1024; });
  refused("even sides", [](auto& layer) {
    layer.height = 7;
    layer.outputs.low = 16;
    layer.hl = layer.hh;
  });

  OctaveConvolution conv(plain, kCpu);
  RoiPooling roi({6, 6, 16}, 1, 6, 1, kCpu);
  BoxVoting voting(BoxVoting::Rule::kBestThree, 0, kCpu);
  const std::vector<float> map(6 * 6 * 16);
  std::vector<float> out(map.size());
  const std::vector<Box> boxes(33, {NAN, -1e30F, INFINITY, 3});
  CHECK_THROWS_WITH(conv.run({weights}, {out}),
                    "the high input has 2304 elements, but must have 576");
  CHECK_THROWS_WITH(roi.pool(map, boxes, out), "there are 33 boxes, but max_boxes is 1");
  CHECK_THROWS_WITH(voting.vote(boxes, {}), "box voting: it takes up to 32 boxes, not 33");

  const size_t before = allocations_so_far();
  conv.run({map}, {out});
  roi.pool(map, std::span(boxes).first(1), out);
  const bool voted = voting.vote(std::span(boxes).first(1), std::span(map).first(1)).has_value();
  const size_t after = allocations_so_far();
  CHECK(after == before);
  CHECK_FALSE(voted);
}

}  // namespace
}  // namespace faf::kernels
