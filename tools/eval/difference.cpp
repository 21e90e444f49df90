#include "tools/eval/difference.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace faf::eval {
namespace {

constexpr size_t kResamples = 10000;
constexpr size_t kTail = kResamples / 40;  // 2.5% on each side.

double weighted_mean(std::span<const PairedSample> samples) {
  double sum = 0;
  double weights = 0;
  for (const auto& [difference, weight] : samples) {
    sum += difference * weight;
    weights += weight;
  }
  return sum / weights;
}

}  // namespace

Difference bootstrap(std::span<const PairedSample> samples) {
  if (samples.size() < 2) return {weighted_mean(samples), NAN, NAN};
  // The standard fixes this generator's numbers, but not those of its distributions.
  std::mt19937_64 random(0);
  std::vector<PairedSample> drawn(samples.size());
  std::vector<double> means(kResamples);
  for (double& mean : means) {
    for (PairedSample& sample : drawn) sample = samples[random() % samples.size()];
    mean = weighted_mean(drawn);
  }
  std::ranges::sort(means);
  return {weighted_mean(samples), means[kTail], means[kResamples - 1 - kTail]};
}

}  // namespace faf::eval
