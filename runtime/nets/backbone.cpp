#include "runtime/nets/backbone.h"

namespace faf::runtime {

Backbone::Backbone(const LayerLoader& loader) : stem_(loader.conv("backbone.stem", 2)) {
  for (int layer = 1; layer <= 3; ++layer) {
    for (int block = 0; block < 2; ++block) {
      const std::string name =
          "backbone.layer" + std::to_string(layer) + '.' + std::to_string(block);
      const int stride = layer > 1 && block == 0 ? 2 : 1;
      blocks_.push_back({loader.conv(name + ".conv1", stride),
                         loader.conv(name + ".conv2", 1, name + ".shortcut", stride)});
    }
  }
}

Features Backbone::append(const Builder& builder, Activation image) const {
  const int side = image.maps.high.width;
  Activation x = builder.pool.take(builder.batch.size, side / 4, stem_.high_channels);
  builder.plan.add("backbone.stem",
                   ops::Stem{builder.batch, image.maps.high,
                             stem_.kernel.paths[ops::kHigh][ops::kHigh], stem_.bias, x.maps.high});
  image = {};
  Activation at8;
  for (const Block& block : blocks_) {
    x = builder.conv(block.second, builder.conv(block.first, x), x);
    if (x.maps.high.width == side / 8) at8 = x;
  }
  return {at8, x};
}

}  // namespace faf::runtime
