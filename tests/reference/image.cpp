#include <algorithm>
#include <cmath>

#include "tests/reference/reference.h"

namespace faf::reference {
namespace {

double repeated(const Grid& image, int y, int x, int c) {
  return image.get(std::clamp(y, 0, image.height - 1), std::clamp(x, 0, image.width - 1), c);
}

double bell(int distance, double sigma) {
  return sigma > 0 ? std::exp(-0.5 * std::pow(distance / sigma, 2)) : 1;
}

}  // namespace

Grid warp(const Grid& image, const Transform& transform, int side) {
  Grid out = {side, side, image.channels};
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      const double x = transform[0] + transform[2] * column + transform[4] * row;
      const double y = transform[1] + transform[3] * column + transform[5] * row;
      for (int corner = 0; corner < 4; ++corner) {
        const int i = static_cast<int>(std::floor(y)) + corner / 2;
        const int j = static_cast<int>(std::floor(x)) + corner % 2;
        const double weight = (1 - std::abs(y - i)) * (1 - std::abs(x - j));
        for (int c = 0; c < image.channels; ++c)
          out.at(row, column, c) += weight * repeated(image, i, j, c);
      }
    }
  }
  return out;
}

std::array<double, 3> yuv_to_rgb(double y, double u, double v, double red_share,
                                 double blue_share) {
  const double luma = (y - 16) / 219;
  const double red = luma + 2 * (1 - red_share) * (v - 128) / 224;
  const double blue = luma + 2 * (1 - blue_share) * (u - 128) / 224;
  const double green = (luma - red_share * red - blue_share * blue) / (1 - red_share - blue_share);
  const auto level = [](double value) { return 255 * std::clamp(value, 0.0, 1.0); };
  return {level(red), level(green), level(blue)};
}

Grid blur(const Grid& in, double sigma_x, double sigma_y) {
  const auto reach_x = static_cast<int>(std::ceil(2 * sigma_x));
  const auto reach_y = static_cast<int>(std::ceil(2 * sigma_y));
  Grid out = {in.height, in.width, in.channels};
  double total = 0;
  for (int dy = -reach_y; dy <= reach_y; ++dy) {
    for (int dx = -reach_x; dx <= reach_x; ++dx) {
      const double weight = bell(dx, sigma_x) * bell(dy, sigma_y);
      total += weight;
      for (int pixel = 0; pixel < in.height * in.width; ++pixel) {
        const int y = pixel / in.width;
        const int x = pixel % in.width;
        for (int c = 0; c < in.channels; ++c)
          out.at(y, x, c) += weight * repeated(in, y + dy, x + dx, c);
      }
    }
  }
  for (double& value : out.values) value /= total;
  return out;
}

}  // namespace faf::reference
