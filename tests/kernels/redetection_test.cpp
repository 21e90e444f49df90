// Losing and finding a target, with a made-up world in place of the networks.
#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "kernels/rules/decisions.h"

namespace faf::ops {
namespace {

constexpr TargetRules kRules = {.crop_side = 224,
                                .search_factor = 4.48F,
                                .not_found_score = 0.25F,
                                .distractor_ratio = 0.8F,
                                .hard_negative_ratio = 0.5F,
                                .displacement_limit = 0.8F,
                                .learning_rate = 0.01F,
                                .hard_negative_rate = 0.02F,
                                .store_interval = 1,
                                .train_interval = 1,
                                .proposals = 1,
                                .size_rate = 1,
                                .max_sweeps = 6,
                                .drop_ratio = 0.55F,
                                .regain_score = 0.5F,
                                .vouching_overlap = 0.7F,
                                .recognition_score = 0.5F,
                                .lookalike_margin = 0.12F,
                                .score_bias = -4,
                                .score_per_peak = 5,
                                .score_per_overlap = 2,
                                .lost_score_bias = -3,
                                .cell_side = 16,
                                .weighs_second_peak = true};
constexpr Vec2 kHome = {100, 100};
constexpr Vec2 kFar = {520, 380};
using Things = std::vector<Detection>;

// A target of 50 x 50 pixels, so that a crop pixel is a frame pixel.
class World {
 public:
  explicit World(Vec2 size = {640, 480}) { frame_.whole_size = size; }

  Report show(const Things& things, int frames = 1, float predicted_overlap = 0.6F) {
    const float prediction = 2 * predicted_overlap - 1;
    Report report = {};
    for (int i = 0; i < frames; ++i) {
      most_sweeps = std::max(most_sweeps, state.redetection.sweeps);
      while (state.redetection.sweeps > 0) {
        const Peaks peaks = peaks_around(state.redetection.tile_centre, things);
        apply(Sweep{{}, kRules, {&state}, {&frame_}, {&peaks}}, 0);
      }
      const Peaks peaks = peaks_around(state.crop_centre, things);
      Box box = {};
      apply(Localise{{}, kRules, {&state}, {&frame_}, {&peaks}, {&box}}, 0);
      apply(Conclude{{}, kRules, {&state}, {&frame_}, {&box}, {&report}, {&prediction}, 1}, 0);
      learned += state.store + state.train;
    }
    return report;
  }

  TargetState state = new_target(kHome, {50, 50}, kRules);
  int learned = 0;
  int most_sweeps = 0;

 private:
  static Peaks peaks_around(Vec2 centre, Things things) {
    std::erase_if(things, [&](const Detection& thing) {
      return !SearchedArea{centre, 200, {}}.covers(thing.centre);
    });
    things.insert(things.end(), 2, {centre + Vec2{70, 70}, 0.1F});
    std::ranges::stable_sort(things, std::greater(), &Detection::score);
    const auto peak = [&](const Detection& thing) {
      const Vec2 at = thing.centre - centre;
      return Peak{thing.score, static_cast<int>(std::lround(at.x)) + 112,
                  static_cast<int>(std::lround(at.y)) + 112};
    };
    return {peak(things[0]), peak(things[1])};
  }

  Frame frame_ = {};
};

bool lost(const Report& report) { return report.verdict == Verdict::kNotFound; }
bool on(const Report& report, Vec2 place) {
  return !lost(report) && length(report.centre - place) < 2;
}

TEST_CASE("a target is found again anywhere and nothing is learned meanwhile") {
  Random random = {5};
  for (int trial = 0; trial < 50; ++trial) {
    World world;
    CHECK(world.show({{kHome, 0.9F}}, 20).chance == doctest::Approx(1 / (1 + std::exp(-1.7))));
    world.learned = 0;
    const Report absent = world.show({}, 1 + trial);
    CHECK(lost(absent));
    CHECK(absent.chance == doctest::Approx(1 / (1 + std::exp(3))));
    CHECK(length(absent.size - Vec2{50, 50}) + length(absent.centre - kHome) < 0.01F);
    CHECK(world.learned == 0);
    const Vec2 place = {640 * random.uniform(), 480 * random.uniform()};
    CHECK(on(world.show({{place, 0.8F}}, 8), place));
  }
}

TEST_CASE("the search of a huge frame has a bounded cost") {
  World world({8000, 4000});
  world.show({{kHome, 0.9F}}, 5);
  CHECK(on(world.show({{{7000, 3500}, 0.8F}}, 240), {7000, 3500}));
  CHECK(world.most_sweeps == kRules.max_sweeps);
}

TEST_CASE("a distractor that was in view is not taken for the target") {
  for (const Vec2 place : {kFar, kHome + Vec2{70, 0}}) {
    World world;
    const Detection twin = {place, 0.85F};
    CHECK(on(world.show({{kHome, 0.9F}, twin}, 30), kHome));
    CHECK(lost(world.show({twin}, 30)));
    for (int step = 0; step < 20; ++step)
      CHECK(lost(world.show({{place + Vec2{0, 4} * static_cast<float>(step), 0.85F}})));
    const Vec2 back = {330, 60};
    CHECK(on(world.show({{place + Vec2{0, 80}, 0.85F}, {back, 0.8F}}, 8), back));
  }
}

TEST_CASE("a distractor that moved unseen must be clearly beaten") {
  World world;
  world.show({{kHome, 0.9F}, {kFar, 0.6F}}, 30);
  world.show({}, 10);
  CHECK(lost(world.show({{{300, 60}, 0.65F}}, 10)));
  CHECK(on(world.show({{{300, 60}, 0.8F}}, 8), {300, 60}));
}

TEST_CASE("a target is taken back in its own place though its twin has gone") {
  World world;
  world.show({{kHome, 0.9F}, {kFar, 0.9F}}, 30);
  for (int frames = 1; frames < 12; ++frames) {
    world.show({}, frames);
    CHECK(on(world.show({{kHome, 0.9F}}), kHome));
  }
}

TEST_CASE("a target that jumps during a survey is not its own distractor") {
  for (int frames = 1; frames < 24; ++frames) {
    World world;
    world.show({{kHome, 0.9F}}, frames);
    CHECK(on(world.show({{kFar, 0.9F}}, 10), kFar));
  }
}

TEST_CASE("a weak peak is followed but counts only if its box looks right") {
  for (const float predicted : {0.6F, 0.75F}) {
    World world;
    world.show({{kHome, 0.9F}}, 20);
    const Vec2 moved = kHome + Vec2{20, 0};
    const Report report = world.show({{moved, 0.35F}}, 1, predicted);
    CHECK(lost(report) == (predicted < 0.7F));
    CHECK(length(report.centre - moved) < 2);
    CHECK(lost(world.show({{kFar, 0.45F}}, 10, 0.99F)));
  }
}

}  // namespace
}  // namespace faf::ops
