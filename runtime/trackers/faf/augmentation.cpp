#include "runtime/trackers/faf/augmentation.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace faf::runtime {
namespace {

using ops::Vec2;

struct Change {
  Vec2 corner = {};  // Without one, the shift is random.
  bool mirrored = false;
  Vec2 blur = {};
  float degrees = 0;
};

// ATOM's changes, in an order that keeps every kind when only the first few are taken.
constexpr Change kChanges[] = {
    {.mirrored = true},  {.blur = {2, 2}},     {.degrees = 20}, {.degrees = -20},
    {.corner = {1, 1}},  {.corner = {-1, -1}}, {.degrees = 45}, {.degrees = -45},
    {.blur = {3, 1}},    {.blur = {1, 3}},     {.degrees = 10}, {.degrees = -10},
    {.corner = {-1, 1}}, {.corner = {1, -1}},  {.degrees = 30}, {.degrees = -30},
    {.blur = {2, 0.2F}}, {.blur = {0.2F, 2}},  {.degrees = 5},  {.degrees = -5},
    {.degrees = 60},     {.degrees = -60}};

// The centre of a Gaussian box around a target at the origin: a positive overlaps the target by
// over 0.7, a negative by under 0.3. The spread adapts, so that thin targets get their boxes too.
Vec2 draw_box_centre(Vec2 size, bool positive, ops::Random& random) {
  const ops::Box target = ops::Box::around({0, 0}, size);
  float spread = (positive ? 0.1F : 0.5F) * std::sqrt(size.x * size.y);
  while (true) {
    const Vec2 centre = Vec2{random.normal(), random.normal()} * spread;
    const Vec2 drawn = size + Vec2{random.normal(), random.normal()} * spread;
    const float iou = overlap(target, ops::Box::around(centre, drawn));
    if (positive ? iou > 0.7F : iou < 0.3F) return centre;
    spread *= positive ? 0.9F : 1.05F;
  }
}

}  // namespace

Augmentation::Augmentation(const ops::TargetRules& rules)
    : rules_(rules),

      windows_(1 + rules.augmented_samples + rules.fused_samples),
      blurs_(windows_.size()),
      labels_(static_cast<size_t>(samples()) * rules.sample_side() * rules.sample_side()) {}

void Augmentation::draw(const ops::TargetState& target, ops::Random& random) {
  const auto side = static_cast<float>(rules_.crop_side);
  const auto random_shift = [&] {
    return Vec2{std::trunc(random.centred() * side / 3), std::trunc(random.centred() * side / 3)};
  };
  int sample = 0;
  const auto add = [&](const View& view) { set_sample(sample++, target, view, view, 1); };

  add({});
  for (const Change& change : std::span(kChanges).first(rules_.augmented_samples)) {
    blurs_[sample] = change.blur;
    add({change.corner.x != 0 ? change.corner * std::trunc(0.3F * side) : random_shift(),
         change.degrees, change.mirrored});
  }

  const Vec2 size = box_in_crop(target, rules_).size();
  while (sample < crops()) {
    // Each crop is centred on its box, so the target appears on the other side.
    const View positive = {draw_box_centre(size, true, random) * -1};
    const View negative = {draw_box_centre(size, false, random) * -1};
    set_sample(sample++, target, positive, negative, random.symmetric_beta(rules_.fusion_beta));
  }
  while (sample < samples()) add({});
}

void Augmentation::set_sample(int sample, const ops::TargetState& target, const View& first,
                              const View& second, float share) {
  const auto affine = [&](const View& view) {
    const float angle = view.degrees / 360 * ops::Random::kTurn;
    const Vec2 right = Vec2{std::cos(angle), std::sin(angle)} *
                       (view.mirrored ? -target.crop_scale : target.crop_scale);
    const Vec2 down = Vec2{-std::sin(angle), std::cos(angle)} * target.crop_scale;
    const Vec2 at = ops::crop_middle(rules_.crop_side) + view.shift;
    return ops::Affine{target.centre - right * at.x - down * at.y, right, down};
  };
  if (sample < crops()) windows_[sample] = {affine(first), affine(second), share};

  const int side = rules_.sample_side();
  for (int cell = 0; cell < side * side; ++cell) {
    const auto label = [&](const View& view) {
      return ops::label_at(cell, side, label_centre(view.shift, rules_), rules_.label_sigma());
    };
    labels_[sample * side * side + cell] = share * label(first) + (1 - share) * label(second);
  }
}

std::vector<float> draw_dropout(int channels, ops::Random& random) {
  constexpr float kDropped = 0.2F;
  std::vector<float> factors(static_cast<size_t>(Augmentation::kDropoutSamples) * channels);
  std::ranges::generate(factors,
                        [&] { return random.uniform() < kDropped ? 0 : 1 / (1 - kDropped); });
  return factors;
}

}  // namespace faf::runtime
