// Finds the template in its responses: the search over crops, places and sizes, with the window.
//
// Maths:  a box's logit is gain * (the mean of its 16 taps' responses) + bias, with the responses
//         interpolated by Catmull-Rom splines. Its score is sigmoid(logit / 4).
//         1. Of three crops, the one with the highest logit wins; the outer ones' are penalised.
//         2. Whole cells are tried, under a Hann window that is weighed against the logits' spread.
//         3. The box is the mean of finer trials around the best, by exp(sharpness * logit). With
//            one crop, they vary its width and height too.
// The second peak is the best whole cell outside the mask around the first.
#pragma once

#include "kernels/histogram/template.h"
#include "kernels/score/peaks.h"

namespace faf::ops {

struct MatchTemplate {
  Batch batch;
  TapGrid grid;
  int crop_count;  // 1, or 3 that span 1 / scale_step, 1 and scale_step times the usual extent.
  PerTarget<const float> responses[3];
  PerTarget<const Vec2> size;  // The target's, in pixels of the usual crop. So are the outputs.
  float gain, bias;
  float scale_step, scale_penalty, window_influence, sharpness;
  float aspect_share;     // How much of a change in shape is taken.
  PerTarget<Peak> peaks;  // Two.
  PerTarget<Box> box;
  PerTarget<Box> candidates;  // Two: a box of the target's size at each peak.

  FAF_HD float zoom(int crop) const {
    return crop_count == 1 || crop == 1 ? 1 : crop == 0 ? 1 / scale_step : scale_step;
  }
};

inline constexpr int kMaxTrials = 25;

// The boxes to try along one axis: every shift with every growth.
struct Trials {
  float centre, length;  // In cells, and in pixels.
  int shifts;
  float shift_step;
  int growths = 1;
  float growth_step = 0;

  FAF_HD int count() const { return shifts * growths; }
  FAF_HD float shift(int trial) const {
    return (static_cast<float>(trial % shifts) - static_cast<float>(shifts - 1) / 2) * shift_step;
  }
  // As a logarithm.
  FAF_HD float growth(int trial) const {
    const int step = trial / shifts;
    return (static_cast<float>(step) - static_cast<float>(growths - 1) / 2) * growth_step;
  }
};

// The four cells that one tap of one trial reads along an axis, and their shares.
struct Spline {
  int cells[4];
  float shares[4];

  FAF_HD Spline(const TapGrid& grid, const Trials& trials, int trial, int tap) {
    const float at = grid.tap(trials.centre + trials.shift(trial),
                              trials.length * expf(trials.growth(trial)), tap);
    const float t = at - floorf(at);
    for (int i = 0; i < 4; ++i) {
      cells[i] = static_cast<int>(clamp(floorf(at) + static_cast<float>(i - 1), 0,
                                        static_cast<float>(grid.shape.side - 1)));
    }
    shares[0] = ((2 - t) * t - 1) * t / 2;
    shares[1] = ((3 * t - 5) * t * t + 2) / 2;
    shares[2] = ((4 - 3 * t) * t + 1) * t / 2;
    shares[3] = (t - 1) * t * t / 2;
  }
};

// From -pi to pi. CUDA's full cosf needs local memory, for huge angles.
FAF_HD inline float cosine(float angle) {
#ifdef __CUDA_ARCH__
  return __cosf(angle);
#else
  return cosf(angle);
#endif
}

// Each back end has a Table, whose fill(responses, across, down) makes logits[down][across] without
// gaps, for the whole team to read.
template <class Team, class Table>
class TemplateSearch {
 public:
  FAF_HD TemplateSearch(const MatchTemplate& op, int target, Table& table)
      : op_(op),
        target_(target),
        table_(table),
        places_((op.grid.shape.side - kFilterSide) / 2 * 2 + 1) {}

  FAF_HD void run() const {
    const Vec2 size = *op_.size[target_];
    const Trials across = {op_.grid.middle(), size.x, places_, 1};
    const Trials down = {op_.grid.middle(), size.y, places_, 1};
    const int crop = best_crop(across, down);
    table_.fill(op_.responses[crop][target_], across, down);
    const int first = best_under_window();
    const Vec2 shift = {across.shift(first), down.shift(first / places_)};
    const Scored second = best_of(places_ * places_, [&](int i) {
      const bool masked = fabsf(across.shift(i) - shift.x) * TapGrid::kCellPixels < size.x &&
                          fabsf(down.shift(i / places_) - shift.y) * TapGrid::kCellPixels < size.y;
      return masked ? -INFINITY : table_.logits[i];
    });
    Box box = {};
    const float logit = refine(crop, shift, size, box);
    if (Team::rank() != 0) return;
    *op_.box[target_] = box;
    const int rival = second.index % (places_ * places_);
    const Vec2 rival_centre = to_pixels(crop, {across.shift(rival), down.shift(rival / places_)});
    op_.peaks[target_][0] = peak(logit, box.centre());
    op_.peaks[target_][1] = peak(second.value, rival_centre);
    op_.candidates[target_][0] = Box::around(box.centre(), size);
    op_.candidates[target_][1] = Box::around(rival_centre, size);
  }

 private:
  template <class Value>
  FAF_HD static Scored best_of(int count, const Value& value) {
    Scored best = nothing_scored();
    for (int i = Team::rank(); i < count; i += Team::size()) best = better(best, {value(i), i});
    return Team::best(best);
  }

  template <class Value>
  FAF_HD static float sum_of(int count, const Value& value) {
    float sum = 0;
    for (int i = Team::rank(); i < count; i += Team::size()) sum += value(i);
    return Team::sum(sum);
  }

  FAF_HD float highest(int count) const {
    return best_of(count, [&](int i) { return table_.logits[i]; }).value;
  }

  FAF_HD int best_crop(const Trials& across, const Trials& down) const {
    Scored best = {-INFINITY, 0};
    for (int crop = 0; crop < op_.crop_count && op_.crop_count > 1; ++crop) {
      table_.fill(op_.responses[crop][target_], across, down);
      const float logit = highest(places_ * places_);
      best = better(best, {logit - (crop == 1 ? 0 : (1 - op_.scale_penalty) * fabsf(logit)), crop});
    }
    return best.index;
  }

  // The logits above their minimum and the window, each scaled to sum to 1, are blended.
  FAF_HD int best_under_window() const {
    const int count = places_ * places_;
    const float lowest = -best_of(count, [&](int i) { return -table_.logits[i]; }).value;
    const float total =
        fmaxf(sum_of(count, [&](int i) { return table_.logits[i] - lowest; }), 1e-12F);
    const auto hann = [&](int place) {
      const auto places = static_cast<float>(places_);
      return (1 + cosine(6.2831853F * ((static_cast<float>(place) + 0.5F) / places - 0.5F))) /
             places;
    };
    return best_of(count,
                   [&](int i) {
                     return (1 - op_.window_influence) * (table_.logits[i] - lowest) / total +
                            op_.window_influence * hann(i % places_) * hann(i / places_);
                   })
               .index %
           count;
  }

  // Returns the highest logit.
  FAF_HD float refine(int crop, Vec2 shift, Vec2 size, Box& box) const {
    constexpr int kCount = kMaxTrials * kMaxTrials;
    constexpr float kSpan = 1.2F;  // In cells.
    const int growths = op_.crop_count == 1 && op_.grid.follows_box ? 5 : 1;
    const int shifts = kMaxTrials / growths;
    const float step = kSpan / static_cast<float>(shifts - 1);
    const Trials across = {op_.grid.middle() + shift.x, size.x, shifts, step, growths,
                           logf(op_.scale_step)};
    const Trials down = {op_.grid.middle() + shift.y, size.y, shifts, step, growths,
                         across.growth_step};
    table_.fill(op_.responses[crop][target_], across, down);
    const float logit = highest(kCount);
    float sums[5] = {};
    for (int i = Team::rank(); i < kCount; i += Team::size()) {
      const float weight = expf(fmaxf(op_.sharpness * (table_.logits[i] - logit), -30));
      sums[0] += weight * across.shift(i % kMaxTrials);
      sums[1] += weight * down.shift(i / kMaxTrials);
      sums[2] += weight * across.growth(i % kMaxTrials);
      sums[3] += weight * down.growth(i / kMaxTrials);
      sums[4] += weight;
    }
    const float share = 1 / Team::sum(sums[4]);
    for (int i = 0; i < 4; ++i) sums[i] = Team::sum(sums[i]) * share;
    const float growth = (sums[2] + sums[3]) / 2;
    const float stretch = (sums[2] - sums[3]) / 2 * op_.aspect_share;
    box = Box::around(
        to_pixels(crop, shift + Vec2{sums[0], sums[1]}),
        Vec2{size.x * expf(growth + stretch), size.y * expf(growth - stretch)} * op_.zoom(crop));
    return logit;
  }

  FAF_HD Vec2 to_pixels(int crop, Vec2 shift) const {
    const Vec2 cells = Vec2{1, 1} * op_.grid.middle() + shift * op_.zoom(crop);
    return {op_.grid.to_pixel(cells.x), op_.grid.to_pixel(cells.y)};
  }

  // Peaks count from side / 2, half a pixel past the crop's middle.
  FAF_HD Peak peak(float logit, Vec2 centre) const {
    const auto index = [&](float at) {
      return static_cast<int>(clamp(at + 1, 0, static_cast<float>(op_.grid.crop_side)));
    };
    return {1 / (1 + expf(-logit / 4)), index(centre.x), index(centre.y)};
  }

  const MatchTemplate& op_;
  int target_;
  Table& table_;
  int places_;
};

inline void check(const MatchTemplate& op) {
  check_histogram_map(op.grid.shape);
  require(op.crop_count == 1 || op.crop_count == 3, "template search",
          "it takes 1 or 3 crops, not {}", op.crop_count);
}

void run(const MatchTemplate& op, cpu::Context& context);
void launch(const MatchTemplate& op, cuda::Context& context);

}  // namespace faf::ops
