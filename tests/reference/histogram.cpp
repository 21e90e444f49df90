#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/reference/reference.h"

namespace faf::reference {
namespace {

double spline(double distance) {
  const double d = std::abs(distance);
  if (d < 1) return 1.5 * d * d * d - 2.5 * d * d + 1;
  return d < 2 ? -0.5 * d * d * d + 2.5 * d * d - 4 * d + 2 : 0;
}

// A box as its centre in cells from the map's middle, and its size in pixels.
double tap_at(const Rect& box, int axis, int tap, int side, bool follows_box) {
  const double spacing = follows_box ? std::min(box[2 + axis] / 24, 4.0) : 1;
  return std::clamp((side - 1) / 2.0 + box[axis] + (tap - 1.5) * spacing, 0.0, side - 1.0);
}

double logit_of(const Search& search, int crop, const Rect& box) {
  const Grid& responses = search.responses[crop];
  const int side = responses.width;
  double sum = 0;
  for (int tap = 0; tap < 16; ++tap) {
    const double x = tap_at(box, 0, tap % 4, side, search.follows_box);
    const double y = tap_at(box, 1, tap / 4, side, search.follows_box);
    for (int i = static_cast<int>(y) - 1; i < y + 2; ++i) {
      for (int j = static_cast<int>(x) - 1; j < x + 2; ++j)
        sum += spline(y - i) * spline(x - j) *
               responses.get(std::clamp(i, 0, side - 1), std::clamp(j, 0, side - 1), tap);
    }
  }
  return search.gain * sum / 16 + search.bias;
}

struct Trial {
  Rect box;
  double logit;
};

std::vector<Trial> whole_cells(const Search& search, int crop) {
  const int reach = (search.responses[0].width - 4) / 2;
  std::vector<Trial> trials;
  for (int y = -reach; y <= reach; ++y) {
    for (int x = -reach; x <= reach; ++x) {
      const Rect box = {1.0 * x, 1.0 * y, search.width, search.height};
      trials.push_back({box, logit_of(search, crop, box)});
    }
  }
  return trials;
}

Trial highest(const std::vector<Trial>& trials) {
  return std::ranges::max(trials, {}, &Trial::logit);
}

Rect best_under_window(std::vector<Trial> trials, double influence) {
  const double lowest = std::ranges::min(trials, {}, &Trial::logit).logit;
  const auto window = [&](const Trial& trial) {
    const double per_cell = std::numbers::pi / std::sqrt(trials.size());
    return std::pow(std::cos(trial.box[0] * per_cell) * std::cos(trial.box[1] * per_cell), 2);
  };
  double logits = 0;
  double windows = 0;
  for (const Trial& trial : trials) {
    logits += trial.logit - lowest;
    windows += window(trial);
  }
  for (Trial& trial : trials)
    trial.logit = std::lerp((trial.logit - lowest) / logits, window(trial) / windows, influence);
  return highest(trials).box;
}

std::vector<Trial> fine_trials(const Search& search, int crop, const Rect& around) {
  const bool sizes = search.responses.size() == 1 && search.follows_box;
  std::vector<Trial> trials;
  for (int i = 0; i < 625; ++i) {
    Rect box = around;
    for (const auto& [axis, step] : {std::pair{0, i % 25}, {1, i / 25}}) {
      const int growth = step / 5 - 2;
      box[axis] += sizes ? (step % 5 - 2) * 0.3 : (step - 12) * 0.05;
      box[2 + axis] *= sizes ? std::pow(search.scale_step, growth) : 1;
    }
    trials.push_back({box, logit_of(search, crop, box)});
  }
  return trials;
}

}  // namespace

Grid histograms(const Grid& codes, int window, bool plain) {
  Grid out = {codes.height - window + 1, codes.width - window + 1, codes.channels};
  for (int cell = 0; cell < out.height * out.width; ++cell) {
    for (int i = 0; i < window * window; ++i) {
      const double* const in = &codes.values[((cell / out.width + i / window) * codes.width +
                                              cell % out.width + i % window) *
                                             codes.channels];
      const double total = std::accumulate(in, in + codes.channels, 1e-18,
                                           [](double sum, double v) { return sum + std::abs(v); });
      for (int c = 0; c < codes.channels; ++c)
        out.values[cell * codes.channels + c] +=
            (plain ? in[c] : std::abs(in[c]) / total) / (window * window);
    }
  }
  return out;
}

Values sample_taps(const Grid& map, const Rect& box, bool follows_box) {
  Values taps(static_cast<size_t>(16) * map.channels);
  for (int i = 0; i < std::ssize(taps); ++i) {
    const double x = tap_at(box, 0, i / map.channels % 4, map.width, follows_box);
    const double y = tap_at(box, 1, i / map.channels / 4, map.width, follows_box);
    for (int corner = 0; corner < 4; ++corner) {
      const int row = static_cast<int>(y) + corner / 2;
      const int column = static_cast<int>(x) + corner % 2;
      taps[i] += (1 - std::abs(y - row)) * (1 - std::abs(x - column)) *
                 map.get(row, column, i % map.channels);
    }
  }
  return taps;
}

Match match(const Search& search) {
  std::vector<double> merits;
  for (int crop = 0; crop < std::ssize(search.responses); ++crop) {
    const double logit = highest(whole_cells(search, crop)).logit;
    merits.push_back(logit - (crop == 1 ? 0 : (1 - search.scale_penalty) * std::abs(logit)));
  }
  const auto crop = static_cast<int>(std::ranges::max_element(merits) - merits.begin());
  const double zoom = merits.size() == 1 ? 1 : std::pow(search.scale_step, crop - 1);
  std::vector<Trial> coarse = whole_cells(search, crop);
  const Rect first = best_under_window(coarse, search.window_influence);
  std::erase_if(coarse, [&](const Trial& trial) {
    return 8 * std::abs(trial.box[0] - first[0]) < search.width &&
           8 * std::abs(trial.box[1] - first[1]) < search.height;
  });

  const std::vector<Trial> fine = fine_trials(search, crop, first);
  const double top = highest(fine).logit;
  Rect mean = {};
  double total = 0;
  for (const auto& [box, logit] : fine) {
    const double weight = std::exp(search.sharpness * (logit - top));
    for (int i = 0; i < 4; ++i) mean[i] += weight * (i < 2 ? box[i] : std::log(box[i] / first[i]));
    total += weight;
  }
  const double growth = std::exp((mean[2] + mean[3]) / 2 / total) * zoom;
  const double stretch = std::exp((mean[2] - mean[3]) / 2 / total * search.aspect_share);
  const Trial rival = highest(coarse);
  return {{mean[0] / total * zoom, mean[1] / total * zoom, search.width * growth * stretch,
           search.height * growth / stretch},
          top,
          {rival.box[0] * zoom, rival.box[1] * zoom},
          rival.logit};
}

}  // namespace faf::reference
