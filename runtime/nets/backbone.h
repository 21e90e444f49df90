// A ResNet up to layer3, with octave convolutions wherever the model has a low frequency.
#pragma once

#include "runtime/nets/layers.h"

namespace faf::runtime {

// One for each of the backbone's last two stages.
template <class T>
using Levels = std::array<T, 2>;
enum Depth { kShallow, kDeep };

struct FeatureLevel {
  int stride;  // Crop pixels in a cell.
  Channels channels;
};

using Features = Levels<Activation>;

class Backbone {
 public:
  explicit Backbone(const LayerLoader& loader);

  const std::string& description() const { return description_; }
  const Levels<FeatureLevel>& levels() const { return levels_; }
  Features append(const Builder& builder, Activation image) const;

 private:
  struct Block {
    ConvLayer first, second;
    int output_stride;
  };

  std::string description_;
  ConvLayer stem_;
  std::vector<Block> blocks_;
  Levels<FeatureLevel> levels_ = {};
};

}  // namespace faf::runtime
