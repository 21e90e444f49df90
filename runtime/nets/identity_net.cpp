#include "runtime/nets/identity_net.h"

namespace faf::runtime {

constexpr Levels<int> kBins = {3, 2};
constexpr int kLength = ops::Appearance::kEmbedding;

IdentityNet::IdentityNet(const LayerLoader& loader, const Levels<FeatureLevel>& features)
    : features_(features) {
  if (!loader.model().has_field("identity")) return;
  if (const int length = loader.model().width("identity"); length != kLength)
    weights::refuse("its identity embedding must have {} numbers, not {}", kLength, length);
  for (const Depth depth : {kShallow, kDeep}) {
    layers_[depth] =
        loader.dense(faf::format("identity.dense{}", features[depth].stride),
                     kBins[depth] * kBins[depth] * features[depth].channels.high, kLength / 2);
    layers_[depth].out_pitch = kLength;
  }
}

ops::PerTarget<const float> IdentityNet::append(const Builder& builder, const Features& features,
                                                ops::PerTarget<const ops::Box> boxes,
                                                int count) const {
  if (layers_[kDeep].outputs == 0) return {};
  const auto embeddings = builder.allocate<float>(count * kLength);
  ops::PrRoiPool pool = {.batch = builder.batch, .boxes = boxes, .box_count = count, .levels = {}};
  ops::Dense dense = {.batch = builder.batch, .rows = count, .layers = {}, .relu = false};
  for (const Depth depth : {kShallow, kDeep}) {
    const auto pooled = builder.allocate<float>(count * layers_[depth].inputs);
    pool.levels[depth] = {.map = features[depth].maps.high,
                          .stride = features_[depth].stride,
                          .bins = kBins[depth],
                          .pooled = pooled};
    dense.layers[depth] = layers_[depth];
    dense.layers[depth].in = pooled;
    dense.layers[depth].out = embeddings + depth * kLength / 2;
  }
  builder.plan.add("identity.pool", pool);
  builder.plan.add("identity.dense", dense);
  return embeddings;
}

}  // namespace faf::runtime
