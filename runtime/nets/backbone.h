// ResNet-18 up to layer3, with octave convolutions wherever the model has a low frequency.
#pragma once

#include <vector>

#include "runtime/nets/layers.h"

namespace faf::runtime {

inline constexpr int kFeatureStride = 16;

struct Features {
  Activation at8, at16;
};

class Backbone {
 public:
  explicit Backbone(const LayerLoader& loader);

  Features append(const Builder& builder, Activation image) const;

 private:
  struct Block {
    ConvLayer first, second;
  };

  ConvLayer stem_;
  std::vector<Block> blocks_;
};

}  // namespace faf::runtime
