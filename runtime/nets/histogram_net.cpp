#include "runtime/nets/histogram_net.h"

#include "runtime/nets/backbone.h"

namespace faf::runtime {
namespace {

constexpr int kOctaveWindow = 3;

// What the unpadded layers and the pooling take from a side.
int lost_cells(const weights::HistogramLayers& layers) {
  return layers.alexnet ? 12 : kOctaveWindow - 1;
}

ops::TapGrid grid_of(const weights::HistogramLayers& layers, int crop_side) {
  const int side = crop_side / static_cast<int>(ops::TapGrid::kCellPixels) - lost_cells(layers);
  if (side < ops::kFilterSide || side > ops::kMaxSampleSide) {
    throw std::invalid_argument("crop_side is " + std::to_string(crop_side) +
                                ", but this model takes " +
                                (layers.alexnet ? "128 to 288" : "96 to 192"));
  }
  return {crop_side, {side, layers.codewords}, !layers.alexnet};
}

}  // namespace

float unsearched_pixels(const weights::HistogramLayers& layers) {
  return static_cast<float>(lost_cells(layers) + ops::kFilterSide - 1) * ops::TapGrid::kCellPixels;
}

CodeNet load_octave_codes(const LayerLoader& loader, const weights::HistogramLayers& layers) {
  std::vector<ConvLayer> codewords;
  for (int depth = 0; depth < layers.depths; ++depth)
    codewords.emplace_back(loader.conv("codewords." + std::to_string(depth))).relu = false;
  return [backbone = Backbone(loader), codewords](const Builder& builder, Activation image) {
    const Features features = backbone.append(builder, std::move(image));
    const Activation inputs[] = {{{features.at8.maps.high, features.at16.maps.high}, nullptr},
                                 features.at8};
    Codes codes = {{}, {kOctaveWindow, kOctaveWindow}};
    for (size_t depth = 0; depth < codewords.size(); ++depth)
      codes.maps[depth] = builder.conv(codewords[depth], inputs[depth]);
    return codes;
  };
}

HistogramNet::HistogramNet(const weights::ModelFile& model, Backend& backend, int crop_side)
    : layers_(model.architecture().histogram.value()), grid_(grid_of(layers_, crop_side)) {
  const LayerLoader loader(model, backend);
  codes_ =
      layers_.alexnet ? load_alexnet_codes(loader, backend) : load_octave_codes(loader, layers_);
  weights_ = backend.upload(loader.floats("resemblance.weights"));
  logit_ = loader.floats("resemblance.logit");
}

ops::PerTarget<ops::Half> HistogramNet::append(const Builder& builder, Activation image) const {
  const Codes codes = codes_(builder, std::move(image));
  const auto roots = builder.allocate<ops::Half>(grid_.shape.elements());
  builder.plan.add("histograms", ops::Histograms{builder.batch,
                                                 {{codes.maps[0].maps.high, codes.windows[0]},
                                                  {codes.maps[1].maps.high, codes.windows[1]}},
                                                 roots,
                                                 layers_.plain});
  return roots;
}

}  // namespace faf::runtime
