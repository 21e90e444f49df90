#include "runtime/nets/layers.h"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/widen.h"

namespace faf::runtime {

std::vector<float> LayerLoader::floats(const std::string& name, const weights::Shape& shape) const {
  if (backend_ == nullptr) {
    schema_->emplace(name, shape);
    return {};
  }
  const weights::Tensor& tensor = model_.tensor(name, shape);
  std::vector<float> values(tensor.bytes.size() / element_bytes(tensor.type));
  if (tensor.type == weights::Tensor::Type::kF16) {
    ops::cpu::widen(tensor.bytes, values.data());
  } else {
    std::memcpy(values.data(), tensor.bytes.data(), tensor.bytes.size());
  }
  return values;
}

const float* LayerLoader::vector(const std::string& name, int length) const {
  const std::vector<float> values = floats(name, {length});
  return backend_ ? backend_->upload(values) : nullptr;
}

const void* LayerLoader::shared(
    const std::string& name, const weights::Shape& shape,
    const std::function<const void*(const std::vector<float>&)>& lay_out) const {
  if (backend_) return backend_->load_weights(name, [&] { return lay_out(floats(name, shape)); });
  schema_->emplace(name, shape);
  return nullptr;
}

ops::OctaveKernel LayerLoader::kernel(const ConvShape& shape) const {
  ops::OctaveKernel kernel = {.size = shape.size, .stride = shape.stride};
  for (const ops::Frequency from : {ops::kHigh, ops::kLow}) {
    for (const ops::Frequency to : {ops::kHigh, ops::kLow}) {
      const int inputs = from == ops::kHigh ? shape.in.high : shape.in.low;
      const int outputs = to == ops::kHigh ? shape.out.high : shape.out.low;
      if (inputs == 0 || outputs == 0) continue;
      const auto pack = [&](const std::vector<float>& values) {
        return backend_->pack({values, outputs, shape.size, inputs});
      };
      kernel.paths[from][to] = shared(
          shape.name + '.' + "hl"[from] + "hl" [to], { outputs, shape.size, shape.size, inputs },
          pack);
    }
  }
  return kernel;
}

ConvLayer LayerLoader::conv(const ConvShape& shape,
                            const std::optional<ConvShape>& shortcut) const {
  const weights::Shape outputs = {shape.out.high + shape.out.low};
  std::vector<float> bias = floats(shape.name + ".bias", outputs);
  if (shortcut)
    std::ranges::transform(bias, floats(shortcut->name + ".bias", outputs), bias.begin(),
                           std::plus());
  return {.name = shape.name,
          .kernel = kernel(shape),
          .shortcut = shortcut ? kernel(*shortcut) : ops::OctaveKernel{},
          .bias = backend_ ? backend_->upload(bias) : nullptr,
          .out = shape.out};
}

ops::DenseLayer LayerLoader::dense(const std::string& name, int inputs, int outputs) const {
  const auto upload = [&](const std::vector<float>& values) { return backend_->upload(values); };
  return {.weights = static_cast<const float*>(shared(name + ".weight", {outputs, inputs}, upload)),
          .bias = vector(name + ".bias", outputs),
          .inputs = inputs,
          .outputs = outputs,
          .out_pitch = outputs};
}

Activation Builder::crop(ops::PerTarget<const ops::Frame> frames,
                         ops::PerTarget<const ops::Window> windows, int side,
                         const weights::PixelStatistics& pixels, float zoom) const {
  Activation image = pool.take(batch.size, side, ops::kImageChannels);
  ops::Crop op = {.batch = batch,
                  .frame = frames,
                  .window = windows,
                  .out = image.maps.high,
                  .gain = {},
                  .offset = {},
                  .zoom = zoom};
  for (int c = 0; c < 3; ++c) {
    op.gain[c] = 1 / (255 * pixels.deviation[c]);
    op.offset[c] = -pixels.mean[c] / pixels.deviation[c];
  }
  plan.add("crop", op);
  return image;
}

Activation Builder::conv(const ConvLayer& layer, const Activation& in, const Activation& skip,
                         const ops::Focus& focus) const {
  const int lost_cells = layer.kernel.padded ? 0 : layer.kernel.size - 1;
  Activation out = pool.take(batch.size, (in.maps.high.width - lost_cells) / layer.kernel.stride,
                             layer.out.high, layer.out.low);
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
