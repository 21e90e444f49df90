#include "runtime/nets/backbone.h"

namespace faf::runtime {
namespace {

struct Stage {
  int channels, stride;
};

// Unless the model says otherwise, the shape is ResNet-18's.
constexpr int kStemChannels = 64;
constexpr std::array<double, 3> kBlocks = {2, 2, 2};
constexpr int kMostBlocks = 6;
constexpr Stage kStages[] = {
    {.channels = 64, .stride = 1}, {.channels = 128, .stride = 2}, {.channels = 256, .stride = 2}};

// Alpha is the low frequency's share.
Channels split(int channels, double alpha) {
  if (alpha < 0 || alpha >= 1 || static_cast<int>(alpha * channels) % ops::kRowMultiple != 0) {
    weights::refuse(
        "each alpha must split its stage's channels into multiples of {}, but {:g} of {} does not",
        ops::kRowMultiple, alpha, channels);
  }
  const auto low = static_cast<int>(alpha * channels);
  return {channels - low, low};
}

}  // namespace

Backbone::Backbone(const LayerLoader& loader)
    : stem_(loader.conv(
          {.name = "backbone.stem",
           .in = {ops::Stem::kInputs},
           .out = {loader.model().has_field("stem") ? loader.model().width("stem") : kStemChannels},
           .size = ops::Stem::kSize})) {
  const auto alphas = loader.model().field<std::array<double, 3>>("alphas");
  const auto blocks = loader.model().has_field("blocks")
                          ? loader.model().field<std::array<double, 3>>("blocks")
                          : kBlocks;
  description_ = faf::format("ResNet of {:g}/{:g}/{:g} blocks with octave shares {:g}/{:g}/{:g}",
                             blocks[0], blocks[1], blocks[2], alphas[0], alphas[1], alphas[2]);
  FeatureLevel level = {ops::Stem::kStride, stem_.out};
  for (size_t index = 0; index < std::size(kStages); ++index) {
    const Stage& stage = kStages[index];
    const Channels octaves = split(stage.channels, alphas.at(index));
    const double count = blocks.at(index);
    if (count < 1 || count > kMostBlocks || count != std::floor(count))
      weights::refuse("a stage must have from 1 to {} blocks, not {:g}", kMostBlocks, count);
    for (int block = 0; block < count; ++block) {
      const std::string name = faf::format("backbone.layer{}.{}", index + 1, block);
      const int stride = block == 0 ? stage.stride : 1;
      const Channels in = level.channels;
      // The last block merges the two frequencies.
      const bool last = index + 1 == std::size(kStages) && block + 1 == count;
      const Channels out = last ? Channels{stage.channels} : octaves;
      std::optional<ConvShape> shortcut;
      if (in != out) shortcut = {name + ".shortcut", in, out, /*size=*/1, stride};
      level = {level.stride * stride, out};
      blocks_.push_back(
          {loader.conv({.name = name + ".conv1", .in = in, .out = octaves, .stride = stride}),
           loader.conv({name + ".conv2", octaves, out}, shortcut), level.stride});
    }
    levels_ = {levels_[kDeep], level};
  }
}

Features Backbone::append(const Builder& builder, Activation image) const {
  Activation x = builder.pool.take(builder.batch.size, image.maps.high.width / ops::Stem::kStride,
                                   stem_.out.high);
  builder.plan.add(stem_.name, ops::Stem{.batch = builder.batch,
                                         .in = image.maps.high,
                                         .weights = stem_.kernel.paths[ops::kHigh][ops::kHigh],
                                         .bias = stem_.bias,
                                         .out = x.maps.high});
  image = {};
  Activation shallow;
  for (const Block& block : blocks_) {
    x = builder.conv(block.second, builder.conv(block.first, x), x);
    if (block.output_stride == levels_[kShallow].stride) shallow = x;
  }
  return {shallow, x};
}

}  // namespace faf::runtime
