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

void check_ranges(const Architecture& architecture) {
  if (architecture.preset != "tuned" && architecture.preset != "fast" &&
      architecture.preset != "paper" && architecture.preset != "atom") {
    throw std::runtime_error("it names the unknown preset " + quoted(architecture.preset));
  }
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

  std::map<std::string, Shape> tensors;
};

}  // namespace

Architecture read_architecture(const std::map<std::string, std::string>& metadata) {
  if (const std::string& version = entry(metadata, "format_version");
      version != std::to_string(kFormatVersion)) {
    throw std::runtime_error("it has format version " + quoted(version) +
                             ", but this release reads " + std::to_string(kFormatVersion));
  }
  if (entry(metadata, "tracker") == "none")
    throw std::runtime_error("it is a backbone for training, not a tracker");
  if (const std::string& tracker = entry(metadata, "tracker"); tracker != "faf") {
    throw std::runtime_error("it is for the unknown tracker " + quoted(tracker));
  }
  try {
    const auto json = nlohmann::json::parse(entry(metadata, "architecture"));
    Architecture architecture = {
        json.at("alphas"),    width(json, "reference8"), width(json, "reference16"),
        width(json, "test8"), width(json, "test16"),     width(json, "hidden"),
        json.at("template"),  json.at("gaussians"),      json.at("pixel_mean"),
        json.at("pixel_std"), entry(metadata, "preset")};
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
  Split in = {kStageChannels[0]};
  list.conv("backbone.stem", {3}, in, 7);
  for (int stage = 0; stage < 3; ++stage) {
    const std::string name = "backbone.layer" + std::to_string(stage + 1);
    const Split split = stage_split(a, stage);
    list.block(name + ".0", in, split, split);
    list.block(name + ".1", split, split, stage == 2 ? split16 : split);
    in = split;
  }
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
