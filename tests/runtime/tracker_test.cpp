// The public API, on the rendered scene.
#include "faf/tracker.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <thread>

#include "kernels/rules/random.h"
#include "tests/moved_target.h"
#include "tests/runtime/allocations.h"
#include "tests/runtime/light_trackers.h"
#include "tools/demo/scene.h"

namespace faf {
namespace {

constexpr int kFrames = 24;  // Two classifier updates.
constexpr demo::Scene kScene = {320, 240};
const Options kCpu = {.device = {Device::Kind::kCpu}};

const std::vector<io::Image>& frames() {
  static std::vector<io::Image> all;
  while (all.size() < kFrames) all.push_back(kScene.render(static_cast<int>(all.size())));
  return all;
}

std::vector<Box> follow(Tracker& tracker, int target = 0) {
  std::vector<Box> boxes;
  for (int frame = 1; frame < kFrames; ++frame) {
    for (const Result& result : tracker.track(frames()[frame].view())) {
      if (result.target == target) boxes.push_back(result.box);
    }
  }
  return boxes;
}

std::vector<Box> run(const Options& options, const Box& start = kScene.truth(0),
                     const Model& model = Model::builtin()) {
  Tracker tracker(model, options);
  tracker.add(frames()[0].view(), start);
  return follow(tracker);
}

bool identical(const std::vector<Box>& a, const std::vector<Box>& b) {
  return !a.empty() && std::ranges::equal(a, b, [](Box p, Box q) {
    return p.x == q.x && p.y == q.y && p.w == q.w && p.h == q.h;
  });
}

float mean_overlap(const std::vector<Box>& a, const std::vector<Box>& b) {
  float sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += demo::overlap(a[i], b.at(i));
  return sum / static_cast<float>(b.size());
}

float accuracy(const std::vector<Box>& boxes) {
  std::vector<Box> truth;
  for (int frame = 1; frame < kFrames; ++frame) truth.push_back(kScene.truth(frame));
  return mean_overlap(boxes, truth);
}

TEST_CASE("a seed gives the same boxes on any number of threads") {
  for (const bool exact : {false, true}) {
    Options options = {.device = kCpu.device, .threads = 1, .seed = 5, .exact_cpu = exact};
    const std::vector<Box> alone = run(options);
    CHECK(accuracy(alone) > 0.8F);
    for (const int threads : {2, 5}) {
      options.threads = threads;
      CHECK(identical(run(options), alone));
    }
    options.seed = 6;
    CHECK_FALSE(identical(run(options), alone));
  }
}

TEST_CASE("int8 and float give nearly the same boxes") {
  CHECK(mean_overlap(run(kCpu), run({.device = kCpu.device, .exact_cpu = true})) > 0.97F);
}

TEST_CASE("each switch changes the boxes and still tracks") {
  const std::vector<Box> usual = run(kCpu);
  for (const auto& setting : {std::pair{"fused_samples", 0.0},
                              {"fusion_beta", 10},
                              {"voting", 0},
                              {"learned_gaussians", 0},
                              {"size_rate", 1},
                              {"hann_window", 1},
                              {"crop_side", 288},
                              {"augmented_samples", 22},
                              {"store_interval", 5},
                              {"first_frame_floor", 0.9},
                              {"train_interval", 1000},
                              {"ascent_steps", 9}}) {
    CAPTURE(std::string(setting.first));
    Options options = kCpu;
    options.parameters.emplace().set(setting.first, setting.second);
    const std::vector<Box> boxes = run(options);
    CHECK_FALSE(identical(boxes, usual));
    CHECK(accuracy(boxes) > 0.7F);
  }
}

void check_targets_are_independent(const Model& model) {
  Options options = kCpu;
  options.max_targets = 3;
  Tracker tracker(model, options);
  const ImageView first = frames()[0].view();
  CHECK(tracker.add(first, kScene.bystander(0, 0)) == 0);
  CHECK(tracker.add(first, kScene.bystander(0, 1)) == 1);
  CHECK(tracker.add(first, kScene.truth(0)) == 2);
  CHECK_THROWS_WITH(tracker.add(first, kScene.truth(0)),
                    "the tracker already has max_targets targets");
  const std::vector<Box> expected = run(kCpu, kScene.truth(0), model);
  CHECK(identical(follow(tracker, 2), expected));

  // A used slot starts afresh.
  tracker.remove(0);
  tracker.remove(1);
  CHECK_THROWS_WITH(tracker.remove(1), "there is no target 1");
  CHECK(tracker.add(first, kScene.truth(0)) == 0);
  CHECK(identical(follow(tracker, 0), expected));
  CHECK(tracker.track(first).size() == 2);
}

TEST_CASE("a target follows the path that it would alone") {
  check_targets_are_independent(Model::builtin());
  check_targets_are_independent(Model::builtin_histogram());
}

TEST_CASE("nothing is allocated after construction") {
  Tracker tracker(Model::builtin(), kCpu);
  const std::vector<io::Image>& images = frames();
  const size_t before = allocations_so_far();
  tracker.add(images[0].view(), kScene.truth(0));
  for (const io::Image& image : images) tracker.track(image.view());
  tracker.correct(0, images[0].view(), kScene.truth(0));
  tracker.restart(0, images[0].view(), kScene.truth(0));
  tracker.remove(0);
  const size_t after = allocations_so_far();
  CHECK(after == before);
  CHECK(before > 0);
}

TEST_CASE("pixel formats and padded rows give the same boxes") {
  // `channels` says which of red, green and blue goes into each byte of a pixel.
  const auto run_as = [](PixelFormat format, const std::vector<int>& channels, size_t padding) {
    const size_t row_bytes = kScene.width * channels.size() + padding;
    std::vector<uint8_t> bytes(row_bytes * kScene.height);
    const ImageView view = {bytes.data(), kScene.width, kScene.height, format, row_bytes};
    Tracker tracker(Model::builtin(), kCpu);
    std::vector<Box> boxes;
    for (int frame = 0; frame < 3; ++frame) {
      for (size_t i = 0; i < channels.size() * kScene.width * kScene.height; ++i) {
        const size_t pixel = i / channels.size();
        bytes[i + pixel / kScene.width * padding] =
            frames()[frame].rgb[3 * pixel + channels[i % channels.size()]];
      }
      if (frame == 0) tracker.add(view, kScene.truth(0));
      boxes.push_back(tracker.track(view)[0].box);
    }
    return boxes;
  };
  const std::vector<Box> rgb = run_as(PixelFormat::kRgb, {0, 1, 2}, 0);
  CHECK(identical(run_as(PixelFormat::kBgr, {2, 1, 0}, 5), rgb));
  CHECK(identical(run_as(PixelFormat::kRgba, {0, 1, 2, 0}, 0), rgb));
  CHECK(identical(run_as(PixelFormat::kBgra, {2, 1, 0, 1}, 2), rgb));
  CHECK(identical(run_as(PixelFormat::kGrey, {1}, 3), run_as(PixelFormat::kRgb, {1, 1, 1}, 0)));
}

TEST_CASE("NV12 tracks as its colours do") {
  Tracker tracker(Model::builtin(), kCpu);
  const int pixels = kScene.width * kScene.height;
  std::vector<uint8_t> planes(pixels * 3 / 2);
  std::vector<Box> boxes;
  for (const io::Image& image : frames()) {
    for (int i = 0; i < pixels; ++i) {
      const uint8_t* const rgb = &image.rgb[3 * i];
      const double luma = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
      uint8_t* const pair =
          &planes[pixels + i / kScene.width / 2 * kScene.width + i % kScene.width / 2 * 2];
      planes[i] = std::lround(16 + luma * 219 / 255);
      pair[0] = std::lround(128 + (rgb[2] - luma) / 1.772 * 224 / 255);
      pair[1] = std::lround(128 + (rgb[0] - luma) / 1.402 * 224 / 255);
    }
    const ImageView view = {planes.data(), kScene.width, kScene.height, PixelFormat::kNv12};
    if (&image == frames().data()) {
      tracker.add(view, kScene.truth(0));
    } else {
      boxes.push_back(tracker.track(view)[0].box);
    }
  }
  CHECK(mean_overlap(boxes, run(kCpu)) > 0.93F);
  CHECK_THROWS_WITH(tracker.track({planes.data(), 9, 8, PixelFormat::kNv12}),
                    "an NV12 image's sides must be even, and at least 4, not 9 x 8");
}

TEST_CASE("a target among other videos follows the path that it would alone") {
  Tracker tracker(Model::builtin(), {.device = kCpu.device, .max_targets = 3});
  tracker.add(frames()[9].view(), kScene.truth(9), 0);
  tracker.add(frames()[0].view(), kScene.truth(0), 2);
  std::vector<Box> boxes;
  for (int frame = 1; frame < kFrames; ++frame) {
    const ImageView images[] = {frames()[9].view(), {nullptr, 0, 0}, frames()[frame].view()};
    boxes.push_back(tracker.track_videos(images)[1].box);
  }
  CHECK(identical(boxes, run(kCpu)));
  CHECK_THROWS_WITH(tracker.track(frames()[0].view()),
                    "target 1 is in video 2, which has no image");
}

TEST_CASE("an idle tracker's threads sleep") {
  Tracker tracker(Model::builtin(), {.device = kCpu.device, .threads = 3});
  tracker.add(frames()[0].view(), kScene.truth(0));
  const auto running = [] {
    return std::ranges::count_if(std::filesystem::directory_iterator("/proc/self/task"),
                                 [](const auto& task) {
                                   std::string stat;
                                   std::getline(std::ifstream(task.path() / "stat"), stat);
                                   return stat.find(") S ") == std::string::npos;
                                 });
  };
  for (int tries = 0; tries < 500 && running() > 1; ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  CHECK(running() == 1);
}

TEST_CASE("black and white and noisy frames are lost and change nothing") {
  for (const Model& model : film::both_models()) {
    CAPTURE(model.description());
    Tracker unbroken(model, kCpu);
    Tracker broken(model, kCpu);
    Result seen = {};
    for (Tracker* const tracker : {&unbroken, &broken}) {
      tracker->add(frames()[0].view(), kScene.truth(0));
      for (int frame = 1; frame < 10; ++frame) seen = tracker->track(frames()[frame].view())[0];
    }
    CHECK(seen.status == Status::kTracked);
    CHECK(seen.score > 0.7F);
    io::Image blank = frames()[0];
    ops::Random random = {4};
    for (int frame = 0; frame < 24; ++frame) {
      for (uint8_t& level : blank.rgb) level = frame % 3 == 2 ? random.next() : frame % 3 * 255;
      const Result hidden = broken.track(blank.view())[0];
      CHECK(hidden.status == Status::kLost);
      CHECK(hidden.score < 0.3F);
      CHECK(identical({hidden.box}, {seen.box}));
    }
    for (int frame = 10; frame < kFrames; ++frame) {
      const Box expected = unbroken.track(frames()[frame].view())[0].box;
      CHECK(demo::overlap(broken.track(frames()[frame].view())[0].box, expected) > 0.9F);
    }
  }
}

TEST_CASE("a target is found again across the frame") {
  const MovedTarget before({640, 360}, 50, 60);
  const MovedTarget after({640, 360}, 500, 250);
  for (const Model& model : film::both_models()) {
    CAPTURE(model.description());
    Tracker tracker(model, kCpu);
    tracker.add(before.image.view(), before.box);
    Result last = {};
    for (int frame = 0; frame < 30; ++frame)
      last = tracker.track((frame < 20 ? before : after).image.view())[0];
    CHECK(last.status == Status::kTracked);
    CHECK(demo::overlap(last.box, after.box) > 0.7F);
  }
}

TEST_CASE("bad arguments are refused by name") {
  Tracker tracker(Model::builtin(), kCpu);
  const ImageView image = frames()[0].view();
  CHECK_THROWS_WITH(tracker.add(image, {5, 5, 0, 9}), "the box 5,5,0,9 has no area");
  CHECK_THROWS_WITH(tracker.add(image, {320, 5, 9, 9}),
                    "the box 320,5,9,9 lies outside the 320 x 240 image");
  CHECK_THROWS_WITH(tracker.add(image, {NAN, 5, 9, 9}),
                    "the box nan,5,9,9 must have finite numbers, of at most a million");
  CHECK_THROWS_WITH(tracker.track({nullptr, 9, 9}), "the image has no pixels");
  CHECK_THROWS_WITH(tracker.track({image.pixels, 1, 9}),
                    "the image's width is 1, but must be from 2 to 16384");
  CHECK_THROWS_AS(tracker.track({image.pixels, 9, 9, PixelFormat::kRgb, 26}),
                  std::invalid_argument);
  CHECK_THROWS_WITH(Tracker(Model::builtin(), {.parameters = Parameters{.crop_side = 300}}),
                    "crop_side is 300, but must be a whole number from 96 to 384, in steps of 32");
  CHECK_THROWS_WITH(Parameters().set("votes", 1), "there is no parameter 'votes'");
  CHECK(tracker.track(image).empty());
}

}  // namespace
}  // namespace faf
