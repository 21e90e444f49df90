// The scores' highest local maxima, for a tracker that chooses among several.
//
// Maths:  a maximum is a positive cell that beats its eight neighbours. Its peak is the best
//         pixel of the upsampled scores near it, where cell k lies at pixel k * side / cells.
//         Missing peaks get a score of 0.
// Shapes: cell_scores [cells, cells]; scores [side, side]; peaks and boxes [4], of the given size.
#pragma once

#include "kernels/score/peaks.h"

namespace faf::ops {

inline constexpr int kCandidates = 4;

struct FindCandidates {
  Batch batch;
  PerTarget<const float> cell_scores;
  int cells;
  PerTarget<const float> scores;
  int side;
  PerTarget<const Vec2> size;
  PerTarget<Peak> peaks;
  PerTarget<Box> boxes;
  Upsampling upsampling = {};
};

// The score at a place, which ranks equal scores in row order. Nothing lies outside the map.
FAF_HD inline Scored score_at(const float* scores, int side, int x, int y) {
  const bool inside = x >= 0 && x < side && y >= 0 && y < side;
  return inside ? Scored{scores[y * side + x], y * side + x} : nothing_scored();
}

FAF_HD inline bool is_maximum(const float* scores, int side, Scored cell) {
  for (int i = 0; i < 9; ++i) {
    const Scored neighbour =
        score_at(scores, side, cell.index % side + i % 3 - 1, cell.index / side + i / 3 - 1);
    if (better(cell, neighbour).index != cell.index) return false;
  }
  return true;
}

template <class Team>
FAF_HD void find_candidates(const FindCandidates& op, int target) {
  const float* const cell_scores = op.cell_scores[target];
  const int stride = op.side / op.cells;
  const int span = stride * 3 / 2;
  Scored previous = {INFINITY, -1};
  for (int rank = 0; rank < kCandidates; ++rank) {
    Scored best = nothing_scored();
    for (int i = Team::rank(); i < op.cells * op.cells; i += Team::size()) {
      const Scored cell = {cell_scores[i], i};
      const bool lower = i != previous.index && better(cell, previous).index != i;
      if (cell.value > fmaxf(best.value, 0) && lower && is_maximum(cell_scores, op.cells, cell))
        best = cell;
    }
    previous = Team::best(best);
    const bool exists = previous.value > 0;
    best = nothing_scored();
    for (int i = Team::rank(); exists && i < span * span; i += Team::size()) {
      best = better(best, score_at(op.scores[target], op.side,
                                   previous.index % op.cells * stride + i % span - span / 2,
                                   previous.index / op.cells * stride + i / span - span / 2));
    }
    best = Team::best(best);
    if (Team::rank() != 0) continue;
    const Peak peak = exists ? to_peak(best, op.side) : Peak{};
    op.peaks[target][rank] = peak;
    // Peaks count from side / 2, half a pixel past the crop's middle.
    const Vec2 centre = {static_cast<float>(peak.x) - 0.5F, static_cast<float>(peak.y) - 0.5F};
    op.boxes[target][rank] = Box::around(centre, exists ? *op.size[target] : Vec2{});
  }
}

inline void check(const FindCandidates& op) {
  require_multiple("candidate search", "the side", op.side, op.cells);
  check(op.upsampling);
}

void run(const FindCandidates& op, cpu::Context& context);
void launch(const FindCandidates& op, cuda::Context& context);

}  // namespace faf::ops
