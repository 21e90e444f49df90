#include "tools/io/deep_samples.h"

#include <algorithm>
#include <vector>

namespace faf::io {
namespace {

constexpr int kTop = 65535;

struct Range {
  int low, high;
};

// The bulk of the values, widened to take in all those within four times its span: a small hot
// target stays in, and a stuck pixel out.
Range used_range(const std::vector<uint32_t>& counts, size_t total) {
  const auto end_after = [&](int value, int direction, size_t skipped) {
    for (size_t seen = counts[value]; seen <= skipped; seen += counts[value]) value += direction;
    return value;
  };
  const Range bulk = {end_after(0, 1, total / 200), end_after(kTop, -1, total / 200)};
  const int reach = bulk.high == bulk.low ? kTop : 4 * (bulk.high - bulk.low);
  return {end_after(std::max(bulk.low - reach, 0), 1, 0),
          end_after(std::min(bulk.high + reach, kTop), -1, 0)};
}

}  // namespace

void reduce_depth(std::span<const uint16_t> samples, Image& image) {
  const size_t pixels = image.rgb.size() / 3;
  const size_t channels = samples.size() / pixels;
  const size_t colours = channels < 3 ? 1 : 3;
  std::vector<uint32_t> counts(kTop + 1);
  for (size_t i = 0; i < samples.size(); i += channels) {
    for (size_t colour = 0; colour < colours; ++colour) ++counts[samples[i + colour]];
  }
  const Range used = used_range(counts, pixels * colours);
  // With a margin, so that the gain falls smoothly to that of the whole range, without a flicker.
  const int width = std::clamp((used.high - used.low) * 5 / 4, 1, kTop);
  const int black = std::clamp((used.low + used.high - width) / 2, 0, kTop - width);
  std::vector<uint8_t> levels(kTop + 1, 255);
  std::fill_n(levels.begin(), black, 0);
  for (int step = 0; step < width; ++step)
    levels[black + step] = static_cast<uint8_t>((step * 255 + width / 2) / width);
  uint8_t* out = image.rgb.data();
  for (size_t i = 0; i < samples.size(); i += channels) {
    for (size_t colour = 0; colour < 3; ++colour)
      *out++ = levels[samples[i + (colours == 3 ? colour : 0)]];
  }
}

}  // namespace faf::io
