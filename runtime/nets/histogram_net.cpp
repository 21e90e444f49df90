#include "runtime/nets/histogram_net.h"

#include "runtime/arguments.h"

namespace faf::runtime {
namespace {

// The first depth reads the deep map as the shallow one's low frequency.
Trunk load_octave_trunk(const LayerLoader& loader, int codewords, int depths) {
  constexpr int kWindow = 3;
  const Backbone backbone(loader);
  const auto& [shallow, deep] = backbone.levels();
  const Channels inputs[] = {{shallow.channels.high, deep.channels.high}, shallow.channels};
  std::vector<ConvLayer> layers(depths);
  for (int depth = 0; depth < depths; ++depth) {
    layers[depth] =
        loader.conv({faf::format("codewords.{}", depth), inputs[depth], {codewords / depths}});
    layers[depth].relu = false;
  }
  const auto append = [backbone, layers](const Builder& builder, Activation image) {
    const Features features = backbone.append(builder, std::move(image));
    const Activation maps[] = {{{features[kShallow].maps.high, features[kDeep].maps.high}, nullptr},
                               features[kShallow]};
    std::array<Activation, 2> codes;
    for (size_t depth = 0; depth < layers.size(); ++depth)
      codes[depth] = builder.conv(layers[depth], maps[depth]);
    return Trunk::Maps{codes, features};
  };
  const bool has_predictor =
      loader.model().has_field("predictor") && loader.model().field<bool>("predictor");
  return {.description = backbone.description(),
          .codewords = codewords,
          .windows = {kWindow, kWindow},
          .lost_cells = kWindow - 1,
          .crop_sides = "96 to 192",
          .follows_box = true,
          .append = append,
          .identity = IdentityNet(loader, backbone.levels()),
          .iou = has_predictor ? std::optional(IouNet(loader, backbone.levels())) : std::nullopt};
}

Trunk load_trunk(const LayerLoader& loader) {
  const auto name = loader.model().field<std::string>("trunk");
  const int codewords = loader.model().width("codewords");
  const auto depths = loader.model().field<double>("depths");
  if (name == "alexnet" && codewords == 512 && depths == 2) return load_alexnet(loader);
  if (name == "octave" && (codewords == 64 || codewords == 128 || codewords == 256) &&
      (depths == 1 || depths == 2))
    return load_octave_trunk(loader, codewords, static_cast<int>(depths));
  weights::refuse(
      "its trunk or its histogram layers are unknown: {} with {} codewords at {:g} depths",
      weights::quoted(name), codewords, depths);
}

}  // namespace

HistogramNet::HistogramNet(const LayerLoader& loader)
    : pixels_(loader.model().pixels()),
      trunk_(load_trunk(loader)),
      plain_(!loader.model().field<bool>("histograms")),
      weights_(loader.vector("resemblance.weights", trunk_.codewords)),
      logit_(loader.floats("resemblance.logit", {2})) {}

std::string HistogramNet::description() const {
  return faf::format("{}, {} codewords{}", trunk_.description, trunk_.codewords,
                     trunk_.iou ? ", " + trunk_.iou->description() : "");
}

ops::TapGrid HistogramNet::grid(int crop_side) const {
  const int side = crop_side / static_cast<int>(ops::TapGrid::kCellPixels) - trunk_.lost_cells;
  if (side < ops::kFilterSide || side > ops::kMaxSampleSide)
    reject("crop_side is {}, but this model takes {}", crop_side, trunk_.crop_sides);
  return {crop_side, {side, trunk_.codewords}, trunk_.follows_box};
}

float HistogramNet::unsearched_pixels() const {
  return static_cast<float>(trunk_.lost_cells + ops::kFilterSide - 1) * ops::TapGrid::kCellPixels;
}

HistogramNet::Maps HistogramNet::append(const Builder& builder, Activation image) const {
  const auto roots = builder.allocate<ops::Half>(grid(image.maps.high.width).shape.elements());
  const auto [codes, features] = trunk_.append(builder, std::move(image));
  builder.plan.add("histograms",
                   ops::Histograms{.batch = builder.batch,
                                   .depths = {{codes[0].maps.high, trunk_.windows[0]},
                                              {codes[1].maps.high, trunk_.windows[1]}},
                                   .roots = roots,
                                   .plain = plain_});
  return {roots, features};
}

}  // namespace faf::runtime
