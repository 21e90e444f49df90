#include "runtime/nets/layers.h"

#include <algorithm>
#include <cstring>

namespace faf::runtime {
namespace {

// The crop has a fourth channel of zeros.
std::vector<float> with_fourth_channel(const std::vector<float>& rgb) {
  std::vector<float> padded(rgb.size() / 3 * ops::kImageChannels);
  for (size_t i = 0; i < rgb.size(); ++i) padded[i / 3 * ops::kImageChannels + i % 3] = rgb[i];
  return padded;
}

}  // namespace

std::vector<float> LayerLoader::floats(const std::string& name) const {
  const weights::Tensor& tensor = model_.tensors().at(name);
  const bool halves = tensor.type == weights::Tensor::Type::kF16;
  std::vector<float> values(tensor.bytes.size() / (halves ? sizeof(ops::Half) : sizeof(float)));
  if (!halves) std::memcpy(values.data(), tensor.bytes.data(), tensor.bytes.size());
  for (size_t i = 0; halves && i < values.size(); ++i) {
    ops::Half half = {};
    std::memcpy(&half, &tensor.bytes[i * sizeof half], sizeof half);
    values[i] = to_float(half);
  }
  return values;
}

int LayerLoader::outputs(const std::string& name) const {
  return model_.tensors().contains(name) ? static_cast<int>(model_.tensors().at(name).shape[0]) : 0;
}

ops::OctaveKernel LayerLoader::kernel(const std::string& name, int stride) const {
  ops::OctaveKernel kernel = {.stride = stride};
  for (const ops::Frequency from : {ops::kHigh, ops::kLow}) {
    for (const ops::Frequency to : {ops::kHigh, ops::kLow}) {
      const std::string path = name + '.' + "hl"[from] + "hl"[to];
      if (outputs(path) == 0) continue;
      const weights::Shape& shape = model_.tensors().at(path).shape;
      const bool stem = shape[3] == 3;
      const std::vector<float> values = stem ? with_fourth_channel(floats(path)) : floats(path);
      kernel.size = static_cast<int>(shape[1]);
      kernel.paths[from][to] =
          backend_.pack({values, outputs(path), kernel.size,
                         stem ? ops::kImageChannels : static_cast<int>(shape[3])});
    }
  }
  return kernel;
}

ConvLayer LayerLoader::conv(const std::string& name, int stride, const std::string& shortcut,
                            int shortcut_stride) const {
  std::vector<float> bias = floats(name + ".bias");
  if (outputs(shortcut + ".bias") > 0) {
    std::ranges::transform(bias, floats(shortcut + ".bias"), bias.begin(), std::plus());
  }
  return {name,
          kernel(name, stride),
          kernel(shortcut, shortcut_stride),
          backend_.upload(bias),
          outputs(name + ".hh"),
          outputs(name + ".hl")};
}

ops::DenseLayer LayerLoader::dense(const std::string& name) const {
  const int count = outputs(name + ".weight");
  return {.weights = backend_.upload(floats(name + ".weight")),
          .bias = backend_.upload(floats(name + ".bias")),
          .inputs = static_cast<int>(model_.tensors().at(name + ".weight").shape[1]),
          .outputs = count,
          .out_pitch = count};
}

Activation Builder::conv(const ConvLayer& layer, const Activation& in,
                         const Activation& skip) const {
  Activation out = pool.take(batch.size, in.maps.high.width / layer.kernel.stride,
                             layer.high_channels, layer.low_channels);
  plan.add(layer.name, ops::OctaveConv{.batch = batch,
                                       .in = in.maps,
                                       .kernel = layer.kernel,
                                       .out = out.maps,
                                       .bias = layer.bias,
                                       .skip = skip.maps,
                                       .skip_kernel = layer.shortcut});
  return out;
}

}  // namespace faf::runtime
