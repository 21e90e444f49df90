// FAF's whole network.
#pragma once

#include "runtime/nets/identity_net.h"
#include "runtime/nets/iou_net.h"

namespace faf::runtime {

struct FafNet {
  struct Maps {
    Features backbone;  // For the IoU predictor.
    Activation classifier;
  };

  explicit FafNet(const LayerLoader& loader)
      : pixels(loader.model().pixels()),
        backbone(loader),
        iou(loader, backbone.levels()),
        identity(loader, backbone.levels()) {
    if (!loader.model().has_field("neck")) return;
    const Channels deep = backbone.levels()[kDeep].channels;
    neck = {
        loader.conv({"neck.conv1", deep, deep}),
        loader.conv(
            {.name = "neck.conv2", .in = deep, .out = {loader.model().width("neck")}, .size = 1})};
    neck.back().relu = false;
  }

  // Of the map that the classifier reads.
  FeatureLevel classifier_level() const {
    const FeatureLevel deep = backbone.levels()[kDeep];
    return {deep.stride, neck.empty() ? deep.channels : neck.back().out};
  }

  Maps append(const Builder& builder, Activation image) const {
    const Features features = backbone.append(builder, std::move(image));
    Activation classifier = features[kDeep];
    for (const ConvLayer& layer : neck) classifier = builder.conv(layer, classifier);
    return {.backbone = features, .classifier = classifier};
  }

  weights::PixelStatistics pixels;
  Backbone backbone;
  IouNet iou;
  IdentityNet identity;
  std::vector<ConvLayer> neck;  // Between the backbone and the classifier. It may be empty.
};

}  // namespace faf::runtime
