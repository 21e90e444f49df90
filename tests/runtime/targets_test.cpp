// Adding, restarting and correcting targets in the middle of a video.
#include <cmath>

#include "kernels/rules/random.h"
#include "tests/runtime/light_trackers.h"
#include "tools/demo/scene.h"

namespace faf::film {
namespace {

TEST_CASE("a restarted target equals one in a new tracker") {
  for (const Model& model : both_models()) {
    CAPTURE(model.description());
    Tracker used = started(model, 8);
    for (int i = 0; i < 3; ++i) used.track(Frame(8, true).view());
    used.restart(0, Frame(9).view(), truth(9, 1));
    Tracker fresh(model, light_options(model));
    fresh.add(Frame(9).view(), truth(9, 1));
    CHECK(same(used.save(0), fresh.save(0)));
    CHECK(same(follow(used, 10, 20), follow(fresh, 10, 20)));
    CHECK_THROWS_WITH(used.restart(1, Frame(0).view(), truth(0)), "there is no target 1");
  }
}

TEST_CASE("a corrected target is tracked from its new box with what it had learned") {
  for (const Model& model : both_models()) {
    CAPTURE(model.description());
    Tracker tracker(model, {.device = {Device::Kind::kCpu}, .threads = 1});
    tracker.add(Frame(0).view(), truth(0));
    follow(tracker, 1, 4);
    const Frame black(0, true);
    for (int i = 0; i < 3; ++i) REQUIRE(tracker.track(black.view())[0].status == Status::kLost);
    // Nothing could be learned from this frame, and the box is far from the last one.
    tracker.correct(0, black.view(), truth(80));
    const Result next = tracker.track(Frame(81).view())[0];
    CHECK(next.status != Status::kLost);
    CHECK(demo::overlap(next.box, truth(81)) > 0.7F);

    const Box wide = {10, 20, 70, 30};
    tracker.correct(0, black.view(), wide);
    CHECK(demo::overlap(tracker.track(black.view())[0].box, wide) > 0.999F);
    CHECK_THROWS_WITH(tracker.correct(-1, black.view(), wide), "there is no target -1");
    CHECK_THROWS_WITH(tracker.correct(0, black.view(), {5, 5, 0, 9}),
                      "the box 5,5,0,9 has no area");
  }
}

TEST_CASE("more room keeps each target and its number") {
  for (const Model& model : both_models()) {
    Tracker small(model, light_options(model));
    Tracker grown(model, light_options(model));
    small.add(Frame(0).view(), truth(0));
    grown.reserve(2);
    grown.add(Frame(0).view(), truth(0, 1));
    grown.add(Frame(0).view(), truth(0));
    grown.remove(0);
    CHECK(same(follow(grown, 1, 5, 1), follow(small, 1, 5)));
    grown.reserve(40);
    CHECK(grown.targets() == std::vector{1});
    CHECK(same(follow(grown, 5, 12, 1), follow(small, 5, 12)));
    CHECK_THROWS_AS(grown.reserve(kMaxTargets + 1), std::invalid_argument);
  }
}

// Of a target that joins three others on frame 5.
std::vector<Result> path_in_a_crowd(Tracker& crowd) {
  for (const Box& box : {truth(0, 1), truth(0), Box{300, 20, 30, 30}})
    crowd.add(Frame(0).view(), box);
  follow(crowd, 1, 6);
  REQUIRE(crowd.add(Frame(5).view(), truth(5)) == 3);
  std::vector<Result> path;
  for (int frame = 6; frame < 20; ++frame) {
    path.push_back(follow(crowd, frame, frame + 1, 3).at(0));
    if (frame == 8) crowd.remove(1);
    if (frame == 10) crowd.correct(2, Frame(frame).view(), {20, 240, 40, 40});
    if (frame == 12) crowd.restart(0, Frame(frame).view(), truth(frame));
    if (frame == 14) crowd.restore(crowd.save(3));
  }
  return path;
}

TEST_CASE("a target's path does not depend on its slot or on when its neighbours come and go") {
  for (const Model& model : both_models()) {
    CAPTURE(model.description());
    Tracker alone(model, light_options(model));
    alone.add(Frame(5).view(), truth(5));
    const std::vector<Result> expected = follow(alone, 6, 20);

    // Targets get a thread each, or all of the threads in turn, or some of both.
    for (const auto& [slots, threads] : {std::pair{32, 1}, {32, 2}, {5, 3}, {4, 7}}) {
      Options options = light_options(model, slots);
      options.threads = threads;
      INFO(options.max_targets, " slots on ", options.threads, " threads");
      Tracker crowd(model, options);
      CHECK(same(path_in_a_crowd(crowd), expected));
    }
  }
}

// Sides from 0.01 to a million, anywhere that leaves some of the box in view.
Box draw_box(ops::Random& random) {
  const auto side = [&] { return std::pow(10.0F, random.uniform() * 7.9F - 1.95F); };
  const Box size = {0, 0, side(), side()};
  return {random.uniform() * (kWidth - 1) - 0.99F * random.uniform() * size.w,
          random.uniform() * (kHeight - 1) - 0.99F * random.uniform() * size.h, size.w, size.h};
}

TEST_CASE("any box with visible area gives finite boxes and a state that resumes") {
  std::vector<Box> boxes = {{50, 0, 1, 300},          {0, 60, 400, 1},
                            {50, 60, 0.01F, 0.01F},   {50.3F, 60.7F, 0.4F, 2.5F},
                            {399.9F, 299.9F, 80, 80}, {-79.9F, -79.9F, 80, 80},
                            {0, 0, kWidth, kHeight},  {-5e5F, -5e5F, 1e6F, 1e6F},
                            {50, -5e5F, 0.01F, 1e6F}, {0, 60, 1e6F, 0.01F}};
  ops::Random random = {8};
  while (boxes.size() < 30) boxes.push_back(draw_box(random));
  for (const Model& model : both_models()) {
    Tracker tracker = started(model, 1, 2);
    for (const Box& box : boxes) {
      INFO(model.description(), ": ", box.x, ',', box.y, ',', box.w, ',', box.h);
      for (const auto place : {&Tracker::correct, &Tracker::restart}) {
        (tracker.*place)(0, Frame(0).view(), box);
        for (const Result& result : follow(tracker, 1, 4)) {
          REQUIRE(std::isfinite(result.box.x + result.box.y + result.box.w + result.box.h));
          REQUIRE(std::min(result.box.w, result.box.h) > 0);
          REQUIRE((result.score >= 0 && result.score <= 1));
        }
        tracker.restore(tracker.save(0));
        const std::span<const Result> both = tracker.track(Frame(4).view());
        CHECK(same(both[0], both[1]));
        tracker.remove(1);
      }
    }
  }
}

TEST_CASE("a sample memory that cannot hold the first frame is refused") {
  const Parameters parameters = {
      .augmented_samples = 22, .memory_slots = 32, .first_frame_floor = 0};
  CHECK_THROWS_WITH(Tracker(Model::builtin(), {.parameters = parameters}),
                    "memory_slots is 32, but the first frame's samples need 35");
}

}  // namespace
}  // namespace faf::film
