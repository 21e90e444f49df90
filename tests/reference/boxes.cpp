#include <algorithm>
#include <cmath>

#include "tests/reference/reference.h"

namespace faf::reference {
namespace {

double bilinear(const Grid& map, double x, double y, int c) {
  const auto j = static_cast<int>(std::floor(x));
  const auto i = static_cast<int>(std::floor(y));
  return std::lerp(std::lerp(map.get(i, j, c), map.get(i, j + 1, c), x - j),
                   std::lerp(map.get(i + 1, j, c), map.get(i + 1, j + 1, c), x - j), y - i);
}

// Between grid lines the surface is bilinear, so its mean over a rectangle is its value in the
// middle.
double mean_over(const Grid& map, const Rect& area, int c) {
  const auto [left, top, w, h] = area;
  double integral = 0;
  for (auto i = static_cast<int>(std::floor(top)); i < top + h; ++i) {
    const double y = std::max<double>(i, top);
    const double bottom = std::min(i + 1.0, top + h);
    for (auto j = static_cast<int>(std::floor(left)); j < left + w; ++j) {
      const double x = std::max<double>(j, left);
      const double right = std::min(j + 1.0, left + w);
      integral += (right - x) * (bottom - y) * bilinear(map, (x + right) / 2, (y + bottom) / 2, c);
    }
  }
  return integral / (w * h);
}

struct Voter {
  Rect edges, deviations;
  double merit, confidence;
};

bool within_aspect(const Rect& edges, double limit) {
  const double aspect = (edges[2] - edges[0]) / (edges[3] - edges[1]);
  return aspect < limit && aspect > 1 / limit;
}

Rect edges_of(const Rect& box) {
  return {box[0], box[1], box[0] + std::max(box[2], 1.0), box[1] + std::max(box[3], 1.0)};
}

double iou(const Rect& a, const Rect& b) {
  const auto area = [](const Rect& r) {
    return std::max(r[2] - r[0], 0.0) * std::max(r[3] - r[1], 0.0);
  };
  const double common = area(
      {std::max(a[0], b[0]), std::max(a[1], b[1]), std::min(a[2], b[2]), std::min(a[3], b[3])});
  return common / (area(a) + area(b) - common);
}

Rect weighted_mean(const std::vector<Voter>& voters) {
  Rect mean = {};
  for (int e = 0; e < 4 && !voters.empty(); ++e) {
    double total = 0;
    for (const Voter& voter : voters) {
      const double weight = voter.confidence / std::pow(voter.deviations[e], 2);
      mean[e] += weight * voter.edges[e];
      total += weight;
    }
    mean[e] /= total;
  }
  return {mean[0], mean[1], mean[2] - mean[0], mean[3] - mean[1]};
}

void sort_by_merit(std::vector<Voter>& voters) {
  std::ranges::stable_sort(voters, std::greater(), &Voter::merit);
}

}  // namespace

Values scale_and_shift(Values rows, const Values& scales, const Values& shifts) {
  for (size_t first = 0; first < rows.size(); first += scales.size()) {
    for (size_t c = 0; c < scales.size(); ++c)
      rows[first + c] = rows[first + c] * scales[c] + shifts[c];
  }
  return rows;
}

Values prroi_pool(const Grid& map, const Rect& box, int stride, int bins) {
  const double w = box[2] / stride / bins;
  const double h = box[3] / stride / bins;
  Values pooled;
  for (int i = 0; i < bins; ++i) {
    for (int j = 0; j < bins; ++j) {
      const Rect bin = {box[0] / stride + j * w, box[1] / stride + i * h, w, h};
      for (int c = 0; c < map.channels; ++c)
        pooled.push_back(w > 0 && h > 0 ? mean_over(map, bin, c) : 0);
    }
  }
  return pooled;
}

Rect vote(const std::vector<Rect>& boxes, const std::vector<Values>& predictions,
          const Grid& relative_scores, double max_aspect) {
  std::vector<Voter> voters;
  for (size_t i = 0; i < boxes.size(); ++i) {
    const Values& p = predictions[i];
    const double predicted_iou = std::clamp((p[0] + 1) / 2, 0.0, 1.0);
    Voter voter = {edges_of(boxes[i]), {}, 0, 0};
    for (int e = 0; e < 4; ++e) {
      const double unit = std::max(boxes[i][2 + e % 2], 1.0) / 10;
      voter.edges[e] += p.size() > 1 ? p[1 + e] * unit : 0;
      voter.deviations[e] =
          p.size() > 1 ? std::sqrt(std::exp(p[5 + e])) * unit : std::max(1 - predicted_iou, 0.05);
    }
    const auto index = [&](int axis) {
      const double centre = (voter.edges[axis] + voter.edges[axis + 2]) / 2;
      return static_cast<int>(
          std::clamp(std::round(centre + 0.5), 0.0, relative_scores.width - 1.0));
    };
    if (std::isnan(p[0]) || !within_aspect(voter.edges, max_aspect)) continue;
    voter.confidence = std::clamp(relative_scores.get(index(1), index(0), 0), 0.01, 1.0);
    voter.merit = predicted_iou * voter.confidence;
    voters.push_back(voter);
  }
  if (voters.empty()) return {};
  sort_by_merit(voters);
  const Rect anchor = voters[0].edges;
  std::erase_if(voters, [&](const Voter& voter) { return iou(voter.edges, anchor) <= 0.5; });
  return weighted_mean(voters);
}

Rect mean_of_best_three(const std::vector<Rect>& boxes, const std::vector<Values>& predictions,
                        double max_aspect) {
  std::vector<Voter> voters;
  for (size_t i = 0; i < boxes.size(); ++i) {
    if (std::isnan(predictions[i][0]) || !within_aspect(edges_of(boxes[i]), max_aspect)) continue;
    voters.push_back({edges_of(boxes[i]), {1, 1, 1, 1}, predictions[i][0], 1});
  }
  sort_by_merit(voters);
  voters.resize(std::min<size_t>(voters.size(), 3));
  return weighted_mean(voters);
}

}  // namespace faf::reference
