#include <algorithm>
#include <cmath>

#include "tests/reference/reference.h"

namespace faf::reference {
namespace {

double window_sum(const Grid& in, const Kernel& kernel, int output, int top, int left) {
  double sum = 0;
  for (int y = std::max(top, 0); y < std::min(top + kernel.size, in.height); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + kernel.size, in.width); ++x) {
      const int tap = (output * kernel.size + y - top) * kernel.size + x - left;
      for (int c = 0; c < in.channels; ++c) {
        sum +=
            kernel.weights[tap * in.channels + c] * in.values[(y * in.width + x) * in.channels + c];
      }
    }
  }
  return sum;
}

Grid convolve(const Grid& in, const Kernel& kernel, int stride = 1, bool padded = true) {
  if (kernel.weights.empty()) return {};
  const int pad = padded ? kernel.size / 2 : 0;
  Grid out = {(in.height + 2 * pad - kernel.size) / stride + 1,
              (in.width + 2 * pad - kernel.size) / stride + 1, kernel.outputs};
  for (int y = 0; y < out.height; ++y) {
    for (int x = 0; x < out.width; ++x) {
      for (int o = 0; o < out.channels; ++o) {
        out.at(y, x, o) = window_sum(in, kernel, o, y * stride - pad, x * stride - pad);
      }
    }
  }
  return out;
}

Grid pool(const Grid& in) {
  Grid out = {in.height / 2, in.width / 2, in.channels};
  for (int y = 0; y < 2 * out.height; ++y) {
    for (int x = 0; x < 2 * out.width; ++x) {
      for (int c = 0; c < in.channels; ++c) out.at(y / 2, x / 2, c) += in.get(y, x, c) / 4;
    }
  }
  return out;
}

Grid up(const Grid& in) {
  Grid out = {in.height * 2, in.width * 2, in.channels};
  for (int y = 0; y < out.height; ++y) {
    for (int x = 0; x < out.width; ++x) {
      for (int c = 0; c < in.channels; ++c) out.at(y, x, c) = in.get(y / 2, x / 2, c);
    }
  }
  return out;
}

}  // namespace

void add_to(Grid& sum, const Grid& term) {
  for (size_t i = 0; i < term.values.size(); ++i) sum.values.at(i) += term.values[i];
}

void rectify(Grid& grid) {
  for (double& value : grid.values) value = std::max(value, 0.0);
}

void octave_conv(const Pair& in, const OctaveLayer& layer, Pair& out) {
  const auto& [high, low] = in;
  if (low.channels == 0 && out[1].channels == 0) {
    add_to(out[0], convolve(high, layer.hh, layer.stride, layer.padded));
  } else if (layer.stride == 1) {
    add_to(out[0], convolve(high, layer.hh));
    add_to(out[0], up(convolve(low, layer.lh)));
    add_to(out[1], convolve(low, layer.ll));
    add_to(out[1], convolve(pool(high), layer.hl));
  } else {
    add_to(out[0], convolve(pool(high), layer.hh));
    add_to(out[0], convolve(low, layer.lh));
    add_to(out[1], convolve(pool(low), layer.ll));
    add_to(out[1], convolve(pool(pool(high)), layer.hl));
  }
}

Grid max_pool(const Grid& in, int pad) {
  Grid out = {(in.height - 1) / 2 + pad, (in.width - 1) / 2 + pad, in.channels};
  std::ranges::fill(out.values, -INFINITY);
  for (int cell = 0; cell < out.height * out.width; ++cell) {
    for (int tap = 0; tap < 9; ++tap) {
      const int y = std::clamp(cell / out.width * 2 + tap / 3 - pad, 0, in.height - 1);
      const int x = std::clamp(cell % out.width * 2 + tap % 3 - pad, 0, in.width - 1);
      for (int c = 0; c < in.channels; ++c) {
        double& largest = out.values[cell * in.channels + c];
        largest = std::max(largest, in.get(y, x, c));
      }
    }
  }
  return out;
}

}  // namespace faf::reference
