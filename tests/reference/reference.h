// Each op in plain double-precision loops, from its definition. Nothing here includes a kernel
// header.
#pragma once

#include <array>
#include <vector>

namespace faf::reference {

using Values = std::vector<double>;
using Rect = std::array<double, 4>;  // x, y, w, h

// [y][x][channel]. An absent map has no channels.
struct Grid {
  int height = 0, width = 0, channels = 0;
  Values values = Values(static_cast<size_t>(height) * width * channels);

  double& at(int y, int x, int c) { return values[(y * width + x) * channels + c]; }
  // Zero outside.
  double get(int y, int x, int c) const {
    return y < 0 || x < 0 || y >= height || x >= width ? 0 : values[(y * width + x) * channels + c];
  }
};

// conv.cpp

struct Kernel {
  int outputs = 0, size = 0;
  Values weights;  // [output][y][x][input]; empty for a path that is left out.
};
struct OctaveLayer {
  Kernel hh, hl, lh, ll;
  int stride = 1;
  bool padded = true;
};
using Pair = std::array<Grid, 2>;  // High, low.

void add_to(Grid& sum, const Grid& term);
void rectify(Grid& grid);
// Adds the layer's paths to `out`.
void octave_conv(const Pair& in, const OctaveLayer& layer, Pair& out);
// 3 x 3, at stride 2.
Grid max_pool(const Grid& in, int pad);

// image.cpp

using Transform = std::array<double, 6>;  // x = [0] + [2] column + [4] row; y likewise, from [1].
Grid warp(const Grid& image, const Transform& transform, int side);
// Red, green and blue of limited-range YUV, from a standard's shares of red and blue in luma.
std::array<double, 3> yuv_to_rgb(double y, double u, double v, double red_share, double blue_share);
Grid blur(const Grid& in, double sigma_x, double sigma_y);

// boxes.cpp

// Of each row.
Values scale_and_shift(Values rows, const Values& scales, const Values& shifts);
Values prroi_pool(const Grid& map, const Rect& box, int stride, int bins);
// `relative_scores` are divided by the peak.
Rect vote(const std::vector<Rect>& boxes, const std::vector<Values>& predictions,
          const Grid& relative_scores, double max_aspect);
Rect mean_of_best_three(const std::vector<Rect>& boxes, const std::vector<Values>& predictions,
                        double max_aspect);

// histogram.cpp. A box is its centre, in cells from the map's middle, and its size in pixels.

Grid histograms(const Grid& codes, int window, bool plain);
// [16, channels]
Values sample_taps(const Grid& map, const Rect& box, bool follows_box);

struct Search {
  std::vector<Grid> responses;  // For each crop, with a channel for each tap.
  bool follows_box;
  double width, height, gain, bias, scale_step, scale_penalty, window_influence, sharpness,
      aspect_share;
};
struct Match {
  Rect box;
  double logit;
  std::array<double, 2> rival;
  double rival_logit;
};
Match match(const Search& search);

// classifier.cpp

// Row-major [rows, depth] x [depth, columns].
Values multiply(const Values& a, const Values& b, int depth);
Values transpose(const Values& matrix, int rows);
Values correlate(const Grid& sample, const Values& filter);
Values upsample_by_spectrum(const Values& scores, int cells, int side);
// Score, x and y of the first peak, then of the second.
Values find_peaks(Values scores, int side, double mask_width, double mask_height);
// Returns the slot.
int store_weight(Values& weights, int newest, double rate, int first_frame_slots, double floor);

struct Problem {
  std::vector<Grid> samples;
  std::vector<Values> labels;
  Values weights;
  double filter_regulariser, projection_regulariser;
};
// The unknowns are the filter, and after it the projection if the samples are not yet projected.
Values gauss_newton(const Problem& problem, Values unknowns, int newton_steps, int cg_steps);

}  // namespace faf::reference
