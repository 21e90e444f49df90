#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/cases/boxes.h"
#include "tests/cases/cases.h"

namespace faf::cases {
namespace {

struct Pooling {
  // The tracker's maps and boxes or, if `awkward`, small maps and boxes that test the edges.
  Pooling(Rig& rig, bool awkward, const Rig::Fill& pooled_fill) {
    static const Values kAwkward = {10.3,  5.1,  40.7, 30.2,  // inside
                                    -25,   -19,  45.5, 41.5,  // over the top left
                                    60.5,  30.5, 80,   70,    // over the bottom right
                                    -90,   -90,  300,  290,   // around the whole map
                                    20.25, 21.5, 1.5,  2.25,  // within one cell
                                    500,   10,   20,   20,    // outside
                                    16,    16,   40,   40,    // on the grid lines
                                    30,    30,   -5,   10};   // empty
    boxes = awkward ? rig.array(Array::kFloat, 32,
                                [](int target, int i) { return kAwkward[i] + target; })
                    : boxes_near(rig, 10, {100, 95, 50, 54}, 12);
    count = boxes.count / 4;
    for (const auto& [stride, bins] : {std::pair{8, 5}, {16, 3}}) {
      const int channels = (awkward ? 2 : 8) * stride;
      Level level = {rig.map((awkward ? 64 : kCrop) / stride, (awkward ? 96 : kCrop) / stride,
                             channels, rig.uniform(-1, 2)),
                     {},
                     {},
                     stride,
                     bins};
      if (!awkward || stride == 8)
        level.factors = rig.array(Array::kFloat, bins * bins * channels, rig.uniform(0, 2));
      level.pooled = rig.array(Array::kFloat, count * bins * bins * channels, pooled_fill);
      const double cells_in_bin = std::pow(52.0 / stride / bins + 2, 2);
      rig.flops += 2 * cells_in_bin * level.pooled.count;
      levels.push_back(level);
    }
  }

  Values gradients(int target) const {
    const Grid grids[] = {levels[0].seen(target), levels[1].seen(target)};
    Values result;
    for (int i = 0; i < count; ++i) {
      const auto value_at = [&](const Rect& box) {
        double sum = 0;
        for (int which = 0; which < 2; ++which) {
          const Values pooled = levels[which].pool(grids[which], target, box);
          sum += std::inner_product(pooled.begin(), pooled.end(),
                                    &levels[which].pooled.start[target][i * pooled.size()], 0.0);
        }
        return sum;
      };
      std::ranges::copy(box_gradient(box_at(boxes, target, i), value_at), back_inserter(result));
    }
    return result;
  }

  Array boxes;
  int count;
  std::vector<Level> levels;
};

void build_pool(Rig& rig, bool awkward) {
  const Pooling p(rig, awkward, Rig::stale);
  rig.plan.add("pool", ops::PrRoiPool{rig.batch,
                                      p.boxes.as<ops::Box>(),
                                      p.count,
                                      {p.levels[0].device(), p.levels[1].device()}});
  for (const Level& level : p.levels) {
    rig.expect("stride " + std::to_string(level.stride), level.pooled, 1e-4, [=](int target) {
      Values all;
      for (int i = 0; i < p.count; ++i)
        std::ranges::copy(level.pool(level.seen(target), target, box_at(p.boxes, target, i)),
                          back_inserter(all));
      return all;
    });
  }
}

void build_gradient(Rig& rig, bool awkward) {
  const Pooling p(rig, awkward, rig.uniform(-1, 1));
  const Array gradients = rig.array(Array::kFloat, p.boxes.count);
  const float ascent = awkward ? 0.125F : 0;  // A benchmark's boxes must stay where they are.
  rig.plan.add("gradient", ops::PrRoiGradient{rig.batch,
                                              p.boxes.as<ops::Box>(),
                                              p.count,
                                              {p.levels[0].device(), p.levels[1].device()},
                                              gradients.as<ops::Box>(),
                                              ascent});
  rig.flops *= 3;
  rig.expect("gradients", gradients, 2e-3, [=](int target) { return p.gradients(target); });
  rig.expect("boxes", p.boxes, 1e-4, [=](int target) {
    const Values& start = p.boxes.start[target];
    Values moved = p.gradients(target);
    for (size_t i = 0; i < moved.size(); ++i)
      moved[i] = start[i] + ascent * start[i / 4 * 4 + 2 + i % 2] * moved[i];
    return moved;
  });
}

struct VoteShape {
  int boxes, predictions;
  ops::VoteBoxes::Rule rule;
  double max_aspect = 1.6;
  double peak = 0.75;
};

void build_vote(Rig& rig, const VoteShape& shape) {
  constexpr int kSide = 96;
  const Array boxes = boxes_near(rig, shape.boxes, {30, 28, 34, 36}, 11);
  const Array predictions =
      rig.array(Array::kFloat, shape.boxes * shape.predictions,
                [&](int, int i) { return i == 4 * shape.predictions ? NAN : rig.draw(-0.9, 1.1); });
  const Array scores = rig.array(Array::kFloat, kSide * kSide, rig.uniform(-0.1, 0.9));
  const Array winner = rig.array(Array::kFloat, 4);
  rig.plan.add("vote", ops::VoteBoxes{rig.batch,
                                      boxes.as<ops::Box>(),
                                      shape.boxes,
                                      predictions.as<float>(),
                                      shape.predictions,
                                      shape.rule,
                                      scores.as<float>(),
                                      kSide,
                                      {rig.upload({shape.peak})},
                                      {rig.upload({shape.max_aspect})},
                                      winner.as<ops::Box>()});
  rig.bytes = 4.0 * (boxes.count + predictions.count + shape.boxes + winner.count);
  rig.expect("winner", winner, kFloatTolerance, [=](int target) {
    std::vector<Rect> rects;
    std::vector<Values> rows;
    for (int i = 0; i < shape.boxes; ++i) {
      rects.push_back(box_at(boxes, target, i));
      const double* const row = &predictions.start[target][i * shape.predictions];
      rows.emplace_back(row, row + (shape.rule == ops::VoteBoxes::kLearnedGaussians ? 9 : 1));
    }
    Grid relative = {kSide, kSide, 1, scores.start[target]};
    for (double& score : relative.values) score = shape.peak > 0 ? score / shape.peak : 1;
    const Rect box = shape.rule != ops::VoteBoxes::kBestThree
                         ? reference::vote(rects, rows, relative, shape.max_aspect)
                         : reference::mean_of_best_three(rects, rows, shape.max_aspect);
    return Values(box.begin(), box.end());
  });
}

Case vote(const std::string& name, const VoteShape& shape, bool timed = false) {
  return {name, [shape](Rig& rig) { build_vote(rig, shape); }, timed};
}

}  // namespace

Cases prroi_cases() {
  return {{"iou/PrRoI pooling", [](Rig& rig) { build_pool(rig, false); }, true},
          {"iou/PrRoI box gradient", [](Rig& rig) { build_gradient(rig, false); }, true},
          {"pooling of awkward boxes", [](Rig& rig) { build_pool(rig, true); }},
          {"gradient of awkward boxes", [](Rig& rig) { build_gradient(rig, true); }}};
}

Cases vote_cases() {
  using enum ops::VoteBoxes::Rule;
  return {vote("iou/Gaussian box voting", {10, 9, kLearnedGaussians}, true),
          vote("voting with a full warp", {32, 9, kLearnedGaussians}),
          vote("voting without learned deviations", {20, 9, kDeviationsFromIou}),
          vote("voting under a negative peak", {10, 1, kDeviationsFromIou, 6, -0.5}),
          vote("voting with no sound box", {10, 9, kLearnedGaussians, 1}),
          vote("best three", {10, 9, kBestThree}),
          vote("best three of two", {2, 1, kBestThree, 6})};
}

}  // namespace faf::cases
