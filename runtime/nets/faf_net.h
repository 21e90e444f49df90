// FAF's whole network.
#pragma once

#include "runtime/nets/iou_net.h"

namespace faf::runtime {

struct FafNet {
  struct Maps {
    Features backbone;  // For the IoU predictor.
    Activation classifier;
  };

  explicit FafNet(const LayerLoader& loader)
      : pixels(loader.model().pixels()), backbone(loader), iou(loader, backbone.levels()) {}

  // Of the map that the classifier reads.
  FeatureLevel classifier_level() const { return backbone.levels()[kDeep]; }

  Maps append(const Builder& builder, Activation image) const {
    const Features features = backbone.append(builder, std::move(image));
    return {.backbone = features, .classifier = features[kDeep]};
  }

  weights::PixelStatistics pixels;
  Backbone backbone;
  IouNet iou;
};

}  // namespace faf::runtime
