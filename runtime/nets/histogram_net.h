// From a crop to its map of histograms, on either trunk.
#pragma once

#include "runtime/nets/layers.h"

namespace faf::runtime {

// Appends the trunk and the codeword convolutions. The maps stay leased while the result lives.
struct Codes {
  std::array<Activation, 2> maps;
  std::array<int, 2> windows;
};
using CodeNet = std::function<Codes(const Builder& builder, Activation image)>;

// The octave backbone, with codewords at stride 16 and 8.
CodeNet load_octave_codes(const LayerLoader& loader, const weights::HistogramLayers& layers);
// The paper's network.
CodeNet load_alexnet_codes(const LayerLoader& loader, Backend& backend);

// Of a crop's side: what the network and the template take, where no box can be centred.
float unsearched_pixels(const weights::HistogramLayers& layers);

class HistogramNet {
 public:
  HistogramNet(const weights::ModelFile& model, Backend& backend, int crop_side);

  const ops::TapGrid& grid() const { return grid_; }
  const float* weights() const { return weights_; }
  float gain() const { return logit_[0]; }
  float bias() const { return logit_[1]; }

  // Returns the roots of the histograms.
  ops::PerTarget<ops::Half> append(const Builder& builder, Activation image) const;

 private:
  weights::HistogramLayers layers_;
  ops::TapGrid grid_;
  CodeNet codes_;
  const float* weights_;
  std::vector<float> logit_;
};

}  // namespace faf::runtime
