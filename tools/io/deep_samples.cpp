#include "tools/io/deep_samples.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace faf::io {
namespace {

constexpr int kValues = 65536;
constexpr int kBinWidth = 16;
constexpr int kBins = kValues / kBinWidth;
// So a scene spans at least 144 values, and a sensor's noise is at most doubled.
constexpr int kBlurBins = 4;
// A bin with this share of a typical bin's pixels counts as fully used.
constexpr float kPlateauShare = 1.0F / 16;
// Between so many used values, the stretch fades into plain scaling, without a flicker.
constexpr float kNarrow = 12000;
constexpr float kWide = 24000;

// From 0 to 1 for each bin: how much of the output's range it deserves.
std::vector<float> use_of_bins(const std::vector<uint32_t>& counts) {
  std::vector<float> use(kBins);
  for (int bin = 0; bin < kBins; ++bin) {
    const auto first = counts.begin() + std::max(bin - kBlurBins, 0);
    const auto end = counts.begin() + std::min(bin + kBlurBins + 1, kBins);
    use[bin] = std::accumulate(first, end, 0.0F);
  }
  // The mean count that a pixel sees around it.
  const double typical = std::inner_product(use.begin(), use.end(), counts.begin(), 0.0) /
                         std::accumulate(counts.begin(), counts.end(), 0.0);
  const float plateau = kPlateauShare * static_cast<float>(typical);
  for (float& share : use) share = std::min(share / plateau, 1.0F);
  return use;
}

std::vector<uint8_t> levels_for(const std::vector<float>& use) {
  const float used = kBinWidth * std::accumulate(use.begin(), use.end(), 0.0F);
  const double plain = std::clamp((used - kNarrow) / (kWide - kNarrow), 0.0F, 1.0F);
  std::vector<uint8_t> levels(kValues);
  double level = 0.5;
  for (int bin = 0; bin < kBins; ++bin) {
    const double step = 255 * (plain / (kValues - 1) + (1 - plain) * use[bin] / used);
    for (int i = 0; i < kBinWidth; ++i)
      levels[bin * kBinWidth + i] = static_cast<uint8_t>(level + i * step);
    level += kBinWidth * step;
  }
  return levels;
}

}  // namespace

void reduce_depth(std::span<const uint16_t> samples, Image& image) {
  const size_t channels = samples.size() / (image.rgb.size() / 3);
  const size_t colours = channels < 3 ? 1 : 3;
  std::vector<uint32_t> counts(kBins);
  for (size_t i = 0; i < samples.size(); i += channels) {
    for (size_t colour = 0; colour < colours; ++colour) ++counts[samples[i + colour] / kBinWidth];
  }
  const std::vector<uint8_t> levels = levels_for(use_of_bins(counts));
  uint8_t* out = image.rgb.data();
  for (size_t i = 0; i < samples.size(); i += channels) {
    for (size_t colour = 0; colour < 3; ++colour)
      *out++ = levels[samples[i + (colours == 3 ? colour : 0)]];
  }
}

}  // namespace faf::io
