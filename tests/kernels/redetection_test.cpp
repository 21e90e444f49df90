// Choosing, losing and finding a target, with a made-up world in place of the networks.
#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "kernels/rules/decisions.h"

namespace faf::ops {
namespace {

// The default choice, on boxes that are the peaks.
constexpr TargetRules kRules = {.crop_side = 224,
                                .search_factor = 4.48F,
                                .store_interval = 1,
                                .train_interval = 1000,
                                .proposals = 1,
                                .size_gain = 1,
                                .still_share = 0,
                                .cell_side = 16,
                                .weighs_second_peak = true};
constexpr Vec2 kHome = {100, 100};
constexpr Vec2 kFar = {520, 380};

struct Thing {
  Vec2 centre;
  float peak = 0.9F;
  float likeness = 0.95F;  // The cosine of its embedding to the target's first one.
  float side = 50;
};
using Things = std::vector<Thing>;

// A target of 50 x 50 pixels, so that a crop pixel is a frame pixel.
class World {
 public:
  explicit World(Vec2 size = {640, 480}) {
    frame_.whole_size = size;
    embeddings_[0][0] = 1;
    apply<SoloTeam>(Begin{{}, kRules, {&state}, {&frame_}, {embeddings_[0]}}, 0);
  }

  Report show(const Things& things, int frames = 1) {
    Report report = {};
    for (int i = 0; i < frames; ++i) {
      Redetection& redetection = state.redetection;
      most_sweeps = std::max(most_sweeps, redetection.sweeps);
      while (redetection.sweeps > 0) {
        const Detections found = search(redetection.tile_centre, redetection.window, things);
        apply<SoloTeam>(Sweep{{}, kRules, {&state}, {&frame_}, found}, 0);
      }
      const Detections found = search(state.crop_centre, state.window, things);
      Box box = {};
      apply<SoloTeam>(Localise{{}, kRules, {&state}, {&frame_}, found, {&box}}, 0);
      apply<SoloTeam>(
          Conclude{{}, kRules, {&state}, {&frame_}, {&box}, {&report}, {}, 0, found.embeddings}, 0);
      learned += state.store;
    }
    return report;
  }

  TargetState state = new_target(kHome, {50, 50}, kRules);
  int learned = 0;
  int most_sweeps = 0;

 private:
  // A crop sees the things that have about the size it is made for. Close ones share one peak.
  Detections search(Vec2 centre, const Window& window, Things things) {
    const float scale = window.first.right.x;
    std::erase_if(things, [&](const Thing& thing) {
      const Vec2 at = (thing.centre - centre) * (1 / scale);
      return std::max(std::abs(at.x), std::abs(at.y)) > 100 ||
             std::abs(std::log(thing.side / scale / 50)) > 0.3F;
    });
    if (things.size() > 1 && length(things[0].centre - things[1].centre) < 40) {
      things[0].centre = (things[0].centre + things[1].centre) * 0.5F;
      things.erase(things.begin() + 1);
    }
    things.resize(kCandidates, {centre, 0});
    std::ranges::stable_sort(things, std::greater(), &Thing::peak);
    for (int i = 0; i < kCandidates; ++i) {
      const Vec2 at = (things[i].centre - centre) * (1 / scale);
      peaks_[i] = {things[i].peak, static_cast<int>(std::lround(at.x)) + 112,
                   static_cast<int>(std::lround(at.y)) + 112};
      embeddings_[i][0] = things[i].likeness;
      embeddings_[i][1] = std::sqrt(1 - things[i].likeness * things[i].likeness);
    }
    return {{peaks_}, kCandidates, {embeddings_[0]}};
  }

  Frame frame_ = {};
  Peak peaks_[kCandidates] = {};
  float embeddings_[kCandidates][Appearance::kEmbedding] = {};
};

bool lost(const Report& report) { return report.verdict == Verdict::kNotFound; }
bool on(const Report& report, Vec2 place) {
  return is_learned(report.verdict) && length(report.centre - place) < 3;
}

TEST_CASE("a target is found again anywhere and nothing is learned meanwhile") {
  Random random = {5};
  for (int trial = 0; trial < 50; ++trial) {
    World world;
    CHECK(on(world.show({{kHome}}, 20), kHome));
    world.learned = 0;
    const Report absent = world.show({}, 1 + trial);
    CHECK(lost(absent));
    CHECK(absent.chance == doctest::Approx(1 / (1 + std::exp(-kRules.lost_score_bias))));
    CHECK(length(absent.size - Vec2{50, 50}) + length(absent.centre - kHome) < 0.01F);
    CHECK(world.learned == 0);
    const Vec2 place = {640 * random.uniform(), 480 * random.uniform()};
    CHECK(on(world.show({{place, 0.8F}}, 14), place));
  }
}

TEST_CASE("a target that comes back far away is confirmed before it is learned") {
  World world;
  world.show({{kHome}}, 20);
  world.show({}, 20);
  world.learned = 0;
  for (int frame = 0; frame < 20 && lost(world.show({{kFar}})); ++frame) CHECK(world.learned == 0);
  CHECK(world.state.verdict == Verdict::kUnconfirmed);
  CHECK(world.learned == 0);
  CHECK(on(world.show({{kFar}}, 3), kFar));
}

TEST_CASE("another object is never confirmed though the filter likes it") {
  for (const Vec2 place : {kFar, kHome}) {
    World world;
    world.show({{kHome}}, 20);
    world.show({}, 20);
    world.learned = 0;
    world.show({{.centre = place, .peak = 0.7F, .likeness = 0.4F}}, 200);
    CHECK(world.learned == 0);
    CHECK(on(world.show({{place, 0.7F, 0.4F}, {{330, 60}}}, 40), {330, 60}));
  }
}

TEST_CASE("a target is found again at another size") {
  for (const float side : {26.0F, 95.0F}) {
    for (const Vec2 place : {kHome, kFar}) {
      World world;
      world.show({{kHome}}, 20);
      const Report report =
          world.show({{.centre = place, .side = side}}, place.x == kHome.x ? 8 : 200);
      CHECK(on(report, place));
      CHECK(report.size.x == doctest::Approx(side).epsilon(0.15));
    }
  }
}

TEST_CASE("the search of a huge frame has a bounded cost") {
  World world({8000, 4000});
  world.show({{kHome}}, 5);
  CHECK(on(world.show({{{7000, 3500}, 0.8F}}, 360), {7000, 3500}));
  CHECK(world.most_sweeps == kRules.max_sweeps);
}

TEST_CASE("a twin that was in view is not taken for the target") {
  for (const Vec2 place : {kFar, kHome + Vec2{70, 0}}) {
    World world;
    const Thing twin = {place, 0.85F};
    CHECK(on(world.show({{kHome}, twin}, 30), kHome));
    CHECK(lost(world.show({twin}, 30)));
    for (int step = 0; step < 20; ++step)
      CHECK(lost(world.show({{place + Vec2{0, 4} * static_cast<float>(step), 0.85F}})));
    const Vec2 back = {330, 60};
    CHECK(on(world.show({{place + Vec2{0, 80}, 0.85F}, {back, 0.8F}}, 14), back));
  }
}

TEST_CASE("a lookalike that moved unseen must be clearly beaten") {
  World world;
  world.show({{kHome}, {kFar, 0.65F, 0.85F}}, 30);
  world.show({}, 10);
  world.learned = 0;
  world.show({{{300, 60}, 0.67F, 0.85F}}, 20);
  CHECK(world.learned == 0);
  CHECK(on(world.show({{{300, 60}}}, 8), {300, 60}));
}

TEST_CASE("a target is taken back in its own place though its twin has gone") {
  World world;
  world.show({{kHome}, {kFar}}, 30);
  for (int frames = 1; frames < 12; ++frames) {
    world.show({}, frames);
    CHECK(on(world.show({{kHome}}, 3), kHome));
  }
}

TEST_CASE("a target that jumps during a survey is not its own distractor") {
  for (int frames = 1; frames < 24; ++frames) {
    World world;
    world.show({{kHome}}, frames);
    CHECK(on(world.show({{kFar}}, 16), kFar));
  }
}

TEST_CASE("twins that cross keep their courses") {
  for (const float speed : {3.0F, 5.0F, 9.0F}) {
    for (const float gap : {0.0F, 15.0F, 30.0F}) {
      CAPTURE(speed);
      CAPTURE(gap);
      World world;
      Report report = {};
      Vec2 own = kHome;
      for (Vec2 twin = {500, 100 + gap}; own.x < 480; twin.x -= speed) {
        own.x += speed;
        report = world.show({{own, 0.85F}, {twin, 0.9F}});
      }
      CHECK(on(report, own));
    }
  }
}

TEST_CASE("the crop keeps up with a target that outruns its radius") {
  World world({8000, 400});
  Vec2 place = kHome;
  for (int frame = 0; frame < 40; ++frame) {
    place.x += std::min(15.0F * static_cast<float>(frame), 160.0F);
    CHECK(length(world.show({{place}}).centre - place) < 3);
  }
}

TEST_CASE("an early change of appearance does not stop the learning for good") {
  World world;
  world.show({{kHome}}, 3);
  world.show({{kHome, 0.35F, 0.6F}}, 20);
  world.learned = 0;
  CHECK(on(world.show({{kHome, 0.35F, 0.6F}}, 10), kHome));
  CHECK(world.learned == 10);
}

TEST_CASE("a thin or tiny target is tracked in a larger box and reported in its own") {
  for (const Vec2 size : {Vec2{250, 5}, Vec2{2, 300}, Vec2{3, 4}, Vec2{40, 30}}) {
    const TargetState state = new_target(kHome, size, kRules);
    CHECK(side_of(state.size) > 0.999F * kRules.least_side);
    CHECK(std::max(state.size.x / state.size.y, state.size.y / state.size.x) <
          1.001F * kRules.most_aspect);
    CHECK(length(report_of(state, 1).size - size) < 1e-3F);
  }
}

}  // namespace
}  // namespace faf::ops
