#include "weights/schema.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace faf::weights {
namespace {

constexpr std::array<int, 3> kStageChannels = {64, 128, kFeatureChannels};
constexpr int kChannelMultiple = 16;
constexpr int kMaxWidth = 512;

struct Split {
  int high, low = 0;

  bool operator==(const Split&) const = default;
};

Split stage_split(const Architecture& architecture, int stage) {
  const auto low = static_cast<int>(architecture.alphas.at(stage) * kStageChannels.at(stage));
  return {kStageChannels.at(stage) - low, low};
}

const std::string& entry(const std::map<std::string, std::string>& metadata,
                         const std::string& key) {
  const auto found = metadata.find(key);
  if (found != metadata.end()) return found->second;
  throw std::runtime_error("not a faftrack model: its metadata has no " + quoted(key));
}

int width(const nlohmann::json& architecture, const std::string& key) {
  const auto value = architecture.at(key).get<double>();
  if (value < 1 || value > kMaxWidth || std::fmod(value, kChannelMultiple) != 0) {
    throw std::runtime_error("the width " + quoted(key) + " must be a multiple of 16, up to 512");
  }
  return static_cast<int>(value);
}

HistogramLayers histogram_layers(const nlohmann::json& json) {
  const HistogramLayers layers = {json.at("trunk") == "alexnet", !json.at("histograms").get<bool>(),
                                  width(json, "codewords"), json.at("depths") == 2 ? 2 : 1};
  const bool known = layers.alexnet ? layers.codewords == 512 && layers.depths == 2
                                    : json.at("trunk") == "octave" &&
                                          (layers.codewords == 64 || layers.codewords == 128 ||
                                           layers.codewords == 256);
  if (!known || json.at("depths") != layers.depths)
    throw std::runtime_error("its trunk or its histogram layers are unknown");
  return layers;
}

void check_ranges(const Architecture& architecture) {
  for (int i = 0; i < 3; ++i) {
    const double alpha = architecture.alphas.at(i);
    if (alpha < 0 || alpha >= 1 || stage_split(architecture, i).low % kChannelMultiple != 0) {
      throw std::runtime_error("each alpha must split its stage's channels into multiples of 16");
    }
    if (!std::isfinite(architecture.pixel_mean.at(i)) ||
        !std::isnormal(architecture.pixel_std.at(i))) {
      throw std::runtime_error("the pixel mean or deviation is out of range");
    }
  }
}

class Listing {
 public:
  void conv(const std::string& name, Split in, Split out, int size) {
    for (const auto& [from, inputs] : {std::pair{'h', in.high}, {'l', in.low}}) {
      for (const auto& [to, outputs] : {std::pair{'h', out.high}, {'l', out.low}}) {
        if (inputs > 0 && outputs > 0)
          tensors[name + '.' + from + to] = {outputs, size, size, inputs};
      }
    }
    tensors[name + ".bias"] = {out.high + out.low};
  }

  void block(const std::string& name, Split in, Split middle, Split out) {
    conv(name + ".conv1", in, middle, 3);
    conv(name + ".conv2", middle, out, 3);
    if (in != out) conv(name + ".shortcut", in, out, 1);
  }

  void dense(const std::string& name, int inputs, int outputs) {
    tensors[name + ".weight"] = {outputs, inputs};
    tensors[name + ".bias"] = {outputs};
  }

  void unpadded(const std::string& name, int inputs, int outputs, int size) {
    tensors[name + ".weight"] = {outputs, size, size, inputs};
    tensors[name + ".bias"] = {outputs};
  }

  std::map<std::string, Shape> tensors;
};

void list_backbone(const Architecture& architecture, Listing& list) {
  Split in = {kStageChannels[0]};
  list.conv("backbone.stem", {3}, in, 7);
  for (int stage = 0; stage < 3; ++stage) {
    const std::string name = "backbone.layer" + std::to_string(stage + 1);
    const Split split = stage_split(architecture, stage);
    list.block(name + ".0", in, split, split);
    list.block(name + ".1", split, split, stage == 2 ? Split{kFeatureChannels} : split);
    in = split;
  }
}

void list_histogram_net(const Architecture& architecture, Listing& list) {
  const HistogramLayers& layers = *architecture.histogram;
  list.tensors["resemblance.weights"] = {layers.codewords};
  list.tensors["resemblance.logit"] = {2};
  if (layers.alexnet) {
    list.unpadded("conv1", 3, 96, 11);
    list.unpadded("conv2", 48, 256, 5);
    list.unpadded("conv3", 256, 384, 3);
    list.unpadded("conv4", 192, 384, 3);
    list.unpadded("bof1", 256, 256, 5);
    list.unpadded("bof2", 384, 256, 3);
    return;
  }
  list_backbone(architecture, list);
  const Split split8 = stage_split(architecture, 1);
  list.conv("codewords.0", {split8.high, kFeatureChannels}, {layers.codewords / layers.depths}, 3);
  if (layers.depths == 2) list.conv("codewords.1", split8, {layers.codewords / 2}, 3);
}

}  // namespace

Architecture read_architecture(const std::map<std::string, std::string>& metadata) {
  if (const std::string& version = entry(metadata, "format_version");
      version != std::to_string(kFormatVersion)) {
    throw std::runtime_error("it has format version " + quoted(version) +
                             ", but this release reads " + std::to_string(kFormatVersion));
  }
  if (entry(metadata, "tracker") == "none")
    throw std::runtime_error("it is a backbone for training, not a tracker");
  const std::string& tracker = entry(metadata, "tracker");
  if (tracker != "faf" && tracker != "histogram") {
    throw std::runtime_error("it is for the unknown tracker " + quoted(tracker));
  }
  try {
    const auto json = nlohmann::json::parse(entry(metadata, "architecture"));
    Architecture architecture = {};
    architecture.alphas = json.at("alphas");
    architecture.pixel_mean = json.at("pixel_mean");
    architecture.pixel_std = json.at("pixel_std");
    architecture.preset = entry(metadata, "preset");
    if (tracker == "histogram") {
      architecture.histogram = histogram_layers(json);
    } else {
      architecture.reference8 = width(json, "reference8");
      architecture.reference16 = width(json, "reference16");
      architecture.test8 = width(json, "test8");
      architecture.test16 = width(json, "test16");
      architecture.hidden = width(json, "hidden");
      architecture.has_template = json.at("template");
      architecture.has_gaussians = json.at("gaussians");
    }
    check_ranges(architecture);
    return architecture;
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error("its architecture is unreadable: " + quoted(error.what()));
  }
}

std::map<std::string, Shape> expected_tensors(const Architecture& architecture) {
  const Architecture& a = architecture;
  const Split split8 = stage_split(a, 1);
  const Split split16 = {kFeatureChannels};
  Listing list;
  if (a.histogram) {
    list_histogram_net(a, list);
    return list.tensors;
  }
  list_backbone(a, list);
  list.conv("iou.reference8", split8, {a.reference8}, 3);
  list.conv("iou.reference16", split16, {a.reference16}, 3);
  list.dense("iou.summary8", kReferenceBins8 * kReferenceBins8 * a.reference8, a.test8);
  list.dense("iou.modulation8", a.test8 + a.reference16, a.test8);
  list.dense("iou.modulation16", a.test8 + a.reference16, a.test16);
  list.conv("iou.test8a", split8, {a.test8}, 3);
  list.conv("iou.test8b", {a.test8}, {a.test8}, 3);
  list.conv("iou.test16a", split16, {a.test16}, 3);
  list.conv("iou.test16b", {a.test16}, {a.test16}, 3);
  if (a.has_template) {
    list.tensors["iou.template8"] = {a.test8};
    list.tensors["iou.template16"] = {a.test16};
  }
  list.dense("iou.dense8", kBins8 * kBins8 * a.test8, a.hidden);
  list.dense("iou.dense16", kBins16 * kBins16 * a.test16, a.hidden);
  list.dense("iou.predictor", 2 * a.hidden, a.has_gaussians ? 9 : 1);
  return list.tensors;
}

}  // namespace faf::weights
