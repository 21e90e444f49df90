// The histogram paper's network. Each half of a grouped layer's channels is a map of its own. A
// layer that reads both halves sums a convolution of each, the second as its shortcut: joining them
// would cost a copy, and would make int8 quantise both by one range.
#include "runtime/nets/histogram_net.h"

namespace faf::runtime {
namespace {

constexpr int kFoldedChannels = ops::FoldPixels::kChannels;

struct Layer {
  std::string name;
  int inputs, outputs, size;
  int input_maps = 1;  // That each output reads.
  int output_maps = 2;
  bool relu = true;
};

// An 11 x 11 kernel at stride 2 becomes 6 x 6 on folded pixels.
std::vector<float> fold(const std::vector<float>& weights, Layer& layer) {
  const int size = layer.size;
  const int half = (size + 1) / 2;
  std::vector<float> folded(layer.outputs * half * half * kFoldedChannels);
  for (int i = 0; i < layer.outputs * size * size; ++i) {
    const int y = i / size % size;
    const int x = i % size;
    const int pixel = ((i / (size * size) * half + y / 2) * half + x / 2) * 4 + y % 2 * 2 + x % 2;
    std::copy_n(&weights[i * layer.inputs], layer.inputs, &folded[pixel * ops::kImageChannels]);
  }
  layer.size = half;
  layer.inputs = kFoldedChannels;
  return folded;
}

// One convolution for each output map.
std::vector<ConvLayer> load(const LayerLoader& loader, Layer layer) {
  std::vector<float> weights =
      loader.floats(layer.name + ".weight", {layer.outputs, layer.size, layer.size, layer.inputs});
  const float* const bias = loader.vector(layer.name + ".bias", layer.outputs);
  if (loader.backend() == nullptr) return {};
  if (layer.inputs < ops::kImageChannels) weights = fold(weights, layer);

  const int outputs = layer.outputs / layer.output_maps;
  const int inputs = layer.inputs / layer.input_maps;
  const int taps = outputs * layer.size * layer.size;
  const auto kernel = [&](int from, int to) {
    std::vector<float> part(taps * inputs);
    for (int i = 0; i < taps; ++i)
      std::copy_n(&weights[(to * taps + i) * layer.inputs + from * inputs], inputs,
                  &part[i * inputs]);
    return ops::OctaveKernel{
        .size = layer.size,
        .paths = {{loader.backend()->pack({part, outputs, layer.size, inputs})}},
        .padded = false};
  };
  std::vector<ConvLayer> parts(layer.output_maps);
  for (int to = 0; to < layer.output_maps; ++to) {
    parts[to] = {.name = layer.name,
                 .kernel = kernel(0, to),
                 .shortcut = layer.input_maps == 2 ? kernel(1, to) : ops::OctaveKernel{},
                 .bias = bias + to * outputs,
                 .out = {outputs},
                 .relu = layer.relu};
  }
  return parts;
}

Activation max_pool(const Builder& builder, const Activation& in) {
  const ops::Map& map = in.maps.high;
  Activation out = builder.pool.take(builder.batch.size, (map.width - 1) / 2, map.channels);
  builder.plan.add("max_pool",
                   ops::MaxPool{.batch = builder.batch, .in = map, .out = out.maps.high});
  return out;
}

}  // namespace

Trunk load_alexnet(const LayerLoader& loader) {
  constexpr int kCodewords = 256;  // At each depth.
  const auto codewords = [&](const char* name, int inputs, int size) {
    return load(loader, {name, inputs, kCodewords, size, /*input_maps=*/2, /*output_maps=*/1,
                         /*relu=*/false});
  };
  const auto conv1 = load(loader, {.name = "conv1", .inputs = 3, .outputs = 96, .size = 11});
  const auto conv2 = load(loader, {.name = "conv2", .inputs = 48, .outputs = 256, .size = 5});
  const auto conv3 =
      load(loader, {.name = "conv3", .inputs = 256, .outputs = 384, .size = 3, .input_maps = 2});
  const auto conv4 = load(loader, {.name = "conv4", .inputs = 192, .outputs = 384, .size = 3});
  const auto bof1 = codewords("bof1", 256, 5);
  const auto bof2 = codewords("bof2", 384, 3);
  const auto append = [=](const Builder& builder, const Activation& image) {
    const Activation folded =
        builder.pool.take(builder.batch.size, image.maps.high.width / 2, kFoldedChannels);
    builder.plan.add(
        "fold",
        ops::FoldPixels{.batch = builder.batch, .in = image.maps.high, .out = folded.maps.high});
    std::array<Activation, 2> shallow;
    std::array<Activation, 2> deep;
    for (int i = 0; i < 2; ++i)
      shallow[i] = max_pool(
          builder, builder.conv(conv2[i], max_pool(builder, builder.conv(conv1[i], folded))));
    for (int i = 0; i < 2; ++i)
      deep[i] = builder.conv(conv4[i], builder.conv(conv3[i], shallow[0], shallow[1]));
    return Trunk::Maps{
        {builder.conv(bof1[0], shallow[0], shallow[1]), builder.conv(bof2[0], deep[0], deep[1])}};
  };
  return {.description = "AlexNet",
          .codewords = 2 * kCodewords,
          .windows = {5, 3},
          .lost_cells = 12,
          .crop_sides = "128 to 288",
          .follows_box = false,
          .append = append};
}

}  // namespace faf::runtime
