// The histogram paper's network. Each half of a grouped layer's channels is a map of its own, and a
// layer that reads both halves takes the second as its shortcut.
#include "runtime/nets/histogram_net.h"

namespace faf::runtime {
namespace {

using Halves = std::array<ConvLayer, 2>;

// The 11 x 11 kernel at stride 2, as 6 x 6 on folded pixels.
ConvLayer first_layer(const LayerLoader& loader, Backend& backend, int half) {
  constexpr int kOutputs = 48;
  constexpr int kSize = 11;
  constexpr int kFolded = 6;
  const std::vector<float> own = loader.floats("conv1.weight", half * kOutputs, kOutputs);
  std::vector<float> folded(size_t{kOutputs} * kFolded * kFolded * 16);
  for (int i = 0; i < kOutputs * kSize * kSize; ++i) {
    const int y = i / kSize % kSize;
    const int x = i % kSize;
    const int pixel =
        ((i / (kSize * kSize) * kFolded + y / 2) * kFolded + x / 2) * 4 + y % 2 * 2 + x % 2;
    std::copy_n(&own[i * 3], 3, &folded[pixel * ops::kImageChannels]);
  }
  return {"conv1",  {kFolded, 1, {{backend.pack({folded, kOutputs, kFolded, 16})}}, false},
          {},       loader.bias("conv1", {half * kOutputs, kOutputs, 0, 0}),
          kOutputs, 0};
}

ConvLayer layer(const LayerLoader& loader, const std::string& name, LayerLoader::Slice slice,
                bool reads_both) {
  ConvLayer made = {name,
                    loader.unpadded_kernel(name, slice),
                    {},
                    loader.bias(name, slice),
                    slice.outputs,
                    0,
                    !name.starts_with("bof")};
  slice.first_input = slice.inputs;
  if (reads_both) made.shortcut = loader.unpadded_kernel(name, slice);
  return made;
}

Activation max_pool(const Builder& builder, const Activation& in) {
  const ops::Map& map = in.maps.high;
  Activation out = builder.pool.take(builder.batch.size, (map.width - 1) / 2, map.channels);
  builder.plan.add("max_pool", ops::MaxPool{builder.batch, map, out.maps.high});
  return out;
}

}  // namespace

CodeNet load_alexnet_codes(const LayerLoader& loader, Backend& backend) {
  const auto halves = [&](const std::string& name, int outputs, int inputs, bool reads_both) {
    return Halves{layer(loader, name, {0, outputs, 0, inputs}, reads_both),
                  layer(loader, name, {outputs, outputs, 0, inputs}, reads_both)};
  };
  const Halves conv1 = {first_layer(loader, backend, 0), first_layer(loader, backend, 1)};
  const Halves conv2 = halves("conv2", 128, 48, false);
  const Halves conv3 = halves("conv3", 192, 128, true);
  const Halves conv4 = halves("conv4", 192, 192, false);
  const ConvLayer bof1 = layer(loader, "bof1", {0, 256, 0, 128}, true);
  const ConvLayer bof2 = layer(loader, "bof2", {0, 256, 0, 192}, true);
  return [=](const Builder& builder, const Activation& image) {
    const Activation folded = builder.pool.take(builder.batch.size, image.maps.high.width / 2, 16);
    builder.plan.add("fold", ops::FoldPixels{builder.batch, image.maps.high, folded.maps.high});
    std::array<Activation, 2> shallow;
    std::array<Activation, 2> deep;
    for (int i = 0; i < 2; ++i)
      shallow[i] = max_pool(
          builder, builder.conv(conv2[i], max_pool(builder, builder.conv(conv1[i], folded))));
    for (int i = 0; i < 2; ++i)
      deep[i] = builder.conv(conv4[i], builder.conv(conv3[i], shallow[0], shallow[1]));
    return Codes{{builder.conv(bof1, shallow[0], shallow[1]), builder.conv(bof2, deep[0], deep[1])},
                 {5, 3}};
  };
}

}  // namespace faf::runtime
