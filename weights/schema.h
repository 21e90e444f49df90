// Format 1 of the model file: its metadata, and the tensors that follow from that.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "weights/safetensors.h"

namespace faf::weights {

inline constexpr int kFormatVersion = 1;
inline constexpr int kFeatureChannels = 256;  // At stride 16.
inline constexpr int kBins8 = 5;
inline constexpr int kBins16 = 3;
inline constexpr int kReferenceBins8 = 3;

// tools/python/faftrack/nets/architecture.py explains the fields of these two.
struct HistogramLayers {
  bool alexnet, plain;
  int codewords, depths;
};

struct Architecture {
  std::array<double, 3> alphas;
  int reference8, reference16, test8, test16, hidden;
  bool has_template, has_gaussians;
  std::array<float, 3> pixel_mean, pixel_std;
  std::string preset;  // The online parameters that the model tracks with. Not checked here.
  std::optional<HistogramLayers> histogram;  // With these, there is no IoU predictor.
};

// Throws std::runtime_error if the metadata is not of a model that this release can run.
Architecture read_architecture(const std::map<std::string, std::string>& metadata);

// Batch norm is folded in. Kernels are [output, y, x, input], one for each octave path (hh, hl, lh,
// ll: from, to); a layer's bias lists the high channels first. Dense weights are [output, input].
std::map<std::string, Shape> expected_tensors(const Architecture& architecture);

}  // namespace faf::weights
