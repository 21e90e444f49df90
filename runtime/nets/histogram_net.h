// From a crop to its map of histograms, on either trunk.
#pragma once

#include <optional>

#include "runtime/nets/identity_net.h"
#include "runtime/nets/iou_net.h"

namespace faf::runtime {

// A network up to its codeword convolutions, whose cells are ops::TapGrid::kCellPixels apart.
struct Trunk {
  struct Maps {
    std::array<Activation, 2> codes;  // One for each depth.
    Features features = {};           // For the two heads.
  };

  std::string description;
  int codewords;
  std::array<int, 2> windows;  // The side that each depth is pooled over.
  int lost_cells;              // What the unpadded layers and the pooling take from a side.
  const char* crop_sides;
  bool follows_box;
  std::function<Maps(const Builder& builder, Activation image)> append;
  IdentityNet identity = {};
  std::optional<IouNet> iou = {};
};

// The paper's network.
Trunk load_alexnet(const LayerLoader& loader);

class HistogramNet {
 public:
  struct Maps {
    ops::PerTarget<ops::Half> roots;  // Of the histograms.
    Features features;
  };

  explicit HistogramNet(const LayerLoader& loader);

  std::string description() const;
  const weights::PixelStatistics& pixels() const { return pixels_; }
  // Throws std::invalid_argument for a side that the trunk cannot take.
  ops::TapGrid grid(int crop_side) const;
  // Of a crop's side: what the network and the template take, where no box can be centred.
  float unsearched_pixels() const;
  const float* weights() const { return weights_; }
  float gain() const { return logit_[0]; }
  float bias() const { return logit_[1]; }
  const IdentityNet& identity() const { return trunk_.identity; }
  // Null if the model has none.
  const IouNet* iou() const { return trunk_.iou ? &*trunk_.iou : nullptr; }

  Maps append(const Builder& builder, Activation image) const;

 private:
  weights::PixelStatistics pixels_;
  Trunk trunk_;
  bool plain_;
  const float* weights_;
  std::vector<float> logit_;
};

}  // namespace faf::runtime
