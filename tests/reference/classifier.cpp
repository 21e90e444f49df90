#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "tests/reference/reference.h"

namespace faf::reference {
namespace {

constexpr int kChannels = 64;
constexpr int kFilterSize = kChannels * 16;

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// a + k b
Values plus(Values a, double k, const Values& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] += k * b[i];
  return a;
}

// Calls visit(score's index, filter's index, sample's index) for each product in a correlation.
template <class Visit>
void for_each_product(const Grid& sample, const Visit& visit) {
  for (int cell = 0; cell < sample.height * sample.width; ++cell) {
    for (int tap = 0; tap < 16; ++tap) {
      const int y = cell / sample.width + tap / 4 - 2;
      const int x = cell % sample.width + tap % 4 - 2;
      if (y < 0 || x < 0 || y >= sample.height || x >= sample.width) continue;
      for (int c = 0; c < sample.channels; ++c)
        visit(cell, tap * sample.channels + c, (y * sample.width + x) * sample.channels + c);
    }
  }
}

// One sample's scores as a function of the unknowns, linearised where they are now. Unlike the
// kernels, it projects the sample first and never forms the joined filter.
class Linearised {
 public:
  Linearised(const Grid& sample, const Values& unknowns)
      : sample_(sample),
        joint_(unknowns.size() > kFilterSize),
        filter_(filter_of(unknowns)),
        projected_(joint_ ? project(unknowns) : sample) {}

  Values scores() const { return correlate(projected_, filter_); }

  Values forward(const Values& change) const {
    const Values by_filter = correlate(projected_, filter_of(change));
    return joint_ ? plus(by_filter, 1, correlate(project(change), filter_)) : by_filter;
  }

  Values backward(const Values& signal) const {
    Values result(kFilterSize);
    Values by_projected(projected_.values.size());
    for_each_product(projected_, [&](int score, int tap, int element) {
      result[tap] += signal[score] * projected_.values[element];
      by_projected[element] += signal[score] * filter_[tap];
    });
    if (!joint_) return result;
    const int cells = sample_.height * sample_.width;
    const Values by_projection = multiply(transpose(sample_.values, cells), by_projected, cells);
    result.insert(result.end(), by_projection.begin(), by_projection.end());
    return result;
  }

 private:
  static Values filter_of(const Values& unknowns) {
    return {unknowns.begin(), unknowns.begin() + kFilterSize};
  }

  Grid project(const Values& unknowns) const {
    return {sample_.height, sample_.width, kChannels,
            multiply(sample_.values, {unknowns.begin() + kFilterSize, unknowns.end()},
                     sample_.channels)};
  }

  Grid sample_;
  bool joint_;
  Values filter_;
  Grid projected_;
};

Values regularised(const Problem& problem, Values vector, double power) {
  for (size_t i = 0; i < vector.size(); ++i) {
    vector[i] *= std::pow(
        i < kFilterSize ? problem.filter_regulariser : problem.projection_regulariser, power);
  }
  return vector;
}

Values newton_step(const Problem& problem, const Values& unknowns, int cg_steps) {
  const bool joint = unknowns.size() > kFilterSize;
  std::vector<Linearised> samples;
  std::vector<Values> curvatures;
  Values residual = plus(Values(unknowns.size()), -1, regularised(problem, unknowns, 1));
  for (size_t j = 0; j < problem.samples.size(); ++j) {
    if (problem.weights[j] == 0) continue;
    Values signal = samples.emplace_back(problem.samples[j], unknowns).scores();
    Values& curvature = curvatures.emplace_back(signal.size());
    for (size_t i = 0; i < signal.size(); ++i) {
      const double r = signal[i];
      const double slope = r > 0 ? 1 : std::exp(r / 0.05);
      curvature[i] = problem.weights[j] * slope * slope;
      signal[i] = problem.weights[j] * slope *
                  ((r > 0 ? r : 0.05 * std::expm1(r / 0.05)) - problem.labels[j][i]);
    }
    residual = plus(residual, -1, samples.back().backward(signal));
  }

  Values step(unknowns.size());
  Values direction(unknowns.size());
  Values last_residual;
  double last_rho = 0;
  for (int k = 0; k < cg_steps; ++k) {
    const Values z = regularised(problem, residual, joint ? -1 : 0);
    const double rho = dot(residual, z);
    const double beta = k == 0 ? 0 : (rho - (joint ? 0 : dot(last_residual, z))) / last_rho;
    direction = plus(z, std::max(beta, 0.0), direction);
    Values curved = regularised(problem, direction, 1);
    for (size_t j = 0; j < samples.size(); ++j) {
      Values signal = samples[j].forward(direction);
      std::ranges::transform(signal, curvatures[j], signal.begin(), std::multiplies());
      curved = plus(curved, 1, samples[j].backward(signal));
    }
    const double alpha = rho / dot(direction, curved);
    step = plus(step, alpha, direction);
    last_residual = residual;
    last_rho = rho;
    residual = plus(residual, -alpha, curved);
  }
  return step;
}

}  // namespace

Values multiply(const Values& a, const Values& b, int depth) {
  const size_t columns = b.size() / depth;
  Values product(a.size() / depth * columns);
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < columns; ++j)
      product[i / depth * columns + j] += a[i] * b[i % depth * columns + j];
  }
  return product;
}

Values transpose(const Values& matrix, int rows) {
  const size_t columns = matrix.size() / rows;
  Values turned(matrix.size());
  for (size_t i = 0; i < matrix.size(); ++i) turned[i % columns * rows + i / columns] = matrix[i];
  return turned;
}

Values correlate(const Grid& sample, const Values& filter) {
  Values scores(sample.values.size() / sample.channels);
  for_each_product(sample, [&](int score, int tap, int element) {
    scores[score] += filter[tap] * sample.values[element];
  });
  return scores;
}

Values upsample_by_spectrum(const Values& scores, int cells, int side) {
  const auto wave = [](int u, int v, int index, int size) {
    const int row = index / size;
    return std::polar(1.0, 2 * std::numbers::pi * (u * (index % size) + v * row) / size);
  };
  Values out(static_cast<size_t>(side) * side);
  for (int v = -cells / 2; v <= cells / 2; ++v) {
    for (int u = -cells / 2; u <= cells / 2; ++u) {
      std::complex<double> amplitude;
      for (int i = 0; i < cells * cells; ++i) amplitude += scores[i] * wave(-u, -v, i, cells);
      for (int i = 0; i < side * side; ++i)
        out[i] += (amplitude * wave(u, v, i, side)).real() / (cells * cells);
    }
  }
  return out;
}

Values find_peaks(Values scores, int side, double mask_width, double mask_height) {
  Values peaks;
  for (int pass = 0; pass < 2; ++pass) {
    const auto index = static_cast<int>(std::ranges::max_element(scores) - scores.begin());
    const int x = index % side;
    const int y = index / side;
    peaks.insert(peaks.end(), {scores[index], 1.0 * x, 1.0 * y});
    const auto near = [](int at, int peak, double size) {
      return at >= std::nearbyint(peak - size / 2) && at < std::nearbyint(peak + size / 2 + 1);
    };
    for (int i = 0; i < side * side; ++i) {
      if (near(i % side, x, mask_width) && near(i / side, y, mask_height)) scores[i] = 0;
    }
  }
  return peaks;
}

int store_weight(Values& weights, int newest, double rate, int first_frame_slots, double floor) {
  const auto later = weights.begin() + first_frame_slots;
  const auto slot = std::min_element(later, weights.end());
  if (newest < 0) {
    for (double& weight : weights) weight /= 1 - rate;
  }
  *slot = newest < 0 ? rate : weights[newest] / (1 - rate);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  if (std::accumulate(weights.begin(), later, 0.0) < floor) {
    const double divisor = floor + std::accumulate(later, weights.end(), 0.0);
    for (double& weight : weights) weight /= divisor;
    std::fill(weights.begin(), later, floor / first_frame_slots);
  }
  return static_cast<int>(slot - weights.begin());
}

Values gauss_newton(const Problem& problem, Values unknowns, int newton_steps, int cg_steps) {
  for (int step = 0; step < newton_steps; ++step)
    unknowns = plus(unknowns, 1, newton_step(problem, unknowns, cg_steps));
  return unknowns;
}

}  // namespace faf::reference
