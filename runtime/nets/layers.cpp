#include "runtime/nets/layers.h"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/widen.h"

namespace faf::runtime {

std::vector<float> LayerLoader::floats(const std::string& name) const {
  return floats(name, 0, outputs(name));
}

std::vector<float> LayerLoader::floats(const std::string& name, int first_output, int count) const {
  const weights::Tensor& tensor = model_.tensors().at(name);
  const size_t row_bytes = tensor.bytes.size() / tensor.shape[0];
  const auto bytes = tensor.bytes.subspan(first_output * row_bytes, count * row_bytes);
  const bool halves = tensor.type == weights::Tensor::Type::kF16;
  std::vector<float> values(bytes.size() / (halves ? sizeof(ops::Half) : sizeof(float)));
  if (halves) {
    ops::cpu::widen(bytes, values.data());
  } else {
    std::memcpy(values.data(), bytes.data(), bytes.size());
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
      kernel.size = static_cast<int>(shape[1]);
      kernel.paths[from][to] = backend_.load_weights(path, [&] {
        return backend_.pack(
            {floats(path), outputs(path), kernel.size, static_cast<int>(shape[3])});
      });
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

ops::OctaveKernel LayerLoader::unpadded_kernel(const std::string& name, const Slice& slice) const {
  const weights::Shape& shape = model_.tensors().at(name + ".weight").shape;
  const auto size = static_cast<int>(shape[1]);
  const std::vector<float> rows = floats(name + ".weight", slice.first_output, slice.outputs);
  std::vector<float> values;
  for (int i = 0; i < slice.outputs * size * size; ++i) {
    const auto first = rows.begin() + i * shape[3] + slice.first_input;
    values.insert(values.end(), first, first + slice.inputs);
  }
  return {size, 1, {{backend_.pack({values, slice.outputs, size, slice.inputs})}}, false};
}

const float* LayerLoader::bias(const std::string& name, const Slice& slice) const {
  return backend_.upload(floats(name + ".bias", slice.first_output, slice.outputs));
}

ops::DenseLayer LayerLoader::dense(const std::string& name) const {
  const int count = outputs(name + ".weight");
  const void* const weights =
      backend_.load_weights(name, [&] { return backend_.upload(floats(name + ".weight")); });
  return {.weights = static_cast<const float*>(weights),
          .bias = backend_.upload(floats(name + ".bias")),
          .inputs = static_cast<int>(model_.tensors().at(name + ".weight").shape[1]),
          .outputs = count,
          .out_pitch = count};
}

Activation Builder::crop(ops::PerTarget<const ops::Frame> frames,
                         ops::PerTarget<const ops::Window> windows, int side,
                         const weights::Architecture& architecture, float zoom) const {
  Activation image = pool.take(batch.size, side, ops::kImageChannels);
  ops::Crop op = {batch, frames, windows, image.maps.high, {}, {}, zoom};
  for (int c = 0; c < 3; ++c) {
    op.gain[c] = 1 / (255 * architecture.pixel_std[c]);
    op.offset[c] = -architecture.pixel_mean[c] / architecture.pixel_std[c];
  }
  plan.add("crop", op);
  return image;
}

Activation Builder::conv(const ConvLayer& layer, const Activation& in, const Activation& skip,
                         const ops::Focus& focus) const {
  const int lost_cells = layer.kernel.padded ? 0 : layer.kernel.size - 1;
  Activation out = pool.take(batch.size, (in.maps.high.width - lost_cells) / layer.kernel.stride,
                             layer.high_channels, layer.low_channels);
  plan.add(layer.name, ops::OctaveConv{.batch = batch,
                                       .in = in.maps,
                                       .kernel = layer.kernel,
                                       .out = out.maps,
                                       .bias = layer.bias,
                                       .relu = layer.relu,
                                       .skip = skip.maps,
                                       .skip_kernel = layer.shortcut,
                                       .focus = focus});
  return out;
}

}  // namespace faf::runtime
