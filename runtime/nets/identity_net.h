// The embedding that tells an object from others of its kind: linear in the maps under a box.
#pragma once

#include "runtime/nets/backbone.h"

namespace faf::runtime {

class IdentityNet {
 public:
  IdentityNet() = default;  // Of a model that has none.
  IdentityNet(const LayerLoader& loader, const Levels<FeatureLevel>& features);

  // An embedding for each box, or null if the model has none.
  ops::PerTarget<const float> append(const Builder& builder, const Features& features,
                                     ops::PerTarget<const ops::Box> boxes, int count) const;

 private:
  Levels<FeatureLevel> features_ = {};
  Levels<ops::DenseLayer> layers_ = {};  // Each gives half of the embedding.
};

}  // namespace faf::runtime
