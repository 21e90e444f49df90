// Key files, the window of frames, and the join of two directions.
#include <random>

#include "tests/runtime/folder.h"
#include "tests/runtime/light_trackers.h"
#include "tools/io/file.h"
#include "tools/io/image.h"
#include "tools/keys/frame_window.h"
#include "tools/keys/join.h"
#include "tools/keys/key_file.h"
#include "tools/keys/timeline.h"

namespace faf::keys {
namespace {

constexpr int kFrames = 16;

struct Clip : Folder {
  Clip() {
    for (int frame = 0; frame < kFrames; ++frame) {
      const film::Frame drawn(frame);
      const uint8_t* const pixels = drawn.view().pixels;
      std::ofstream(folder / faf::format("{}.jpg", frame))
          << io::encode_jpeg({film::kWidth, film::kHeight, {pixels, pixels + kFrameBytes}});
    }
  }

  static constexpr size_t kFrameBytes = size_t{3} * film::kWidth * film::kHeight;
  track::Job job = {folder};
};

TEST_CASE("saved keys read back exactly") {
  const Keys keys = {{0, {"=a \"b\", c", {{3, Box{0.1F, -2, 1e-2F, 1e5F / 3}}, {9, std::nullopt}}}},
                     {7, {"", {{0, std::nullopt}, {1, Box{1, 2, 30, 40}}}}}};
  const Folder folder;
  save_keys(folder.path, keys);
  const Keys read = read_keys(folder.path);
  REQUIRE(read.size() == 2);
  for (const auto& [number, target] : keys) {
    CHECK(read.at(number).label == target.label);
    CHECK(read.at(number).keys.size() == 2);
    CHECK((stretches_of(read.at(number)) == stretches_of(target)));
  }
  save_keys(folder.path, {});
  CHECK(read_keys(folder.path).empty());
}

TEST_CASE("a window gives any frame from its floor on, within its room on disk") {
  const Clip clip;
  std::mt19937 random(1);
  for (const size_t room : {1, 3, 100}) {
    FrameWindow window(clip.job, 1, nullptr, room * Clip::kFrameBytes);
    for (size_t floor = 2; floor < kFrames; floor += 2) {
      window.keep_from(floor);
      for (int i = 0; i < 6; ++i) {
        const size_t number = floor + random() % 6;
        const io::Frame* const frame = window.find(number);
        REQUIRE((frame != nullptr) == (number < kFrames));
        if (frame == nullptr) continue;
        io::Image expected;
        io::read_image(clip.folder / faf::format("{}.jpg", number), expected);
        CHECK(frame->number == number);
        CHECK(std::ranges::equal(expected.rgb, std::span(frame->pixels.pixels, Clip::kFrameBytes)));
      }
    }
    CHECK(window.bytes_on_disk() <= std::min<size_t>(room, 6) * Clip::kFrameBytes);
  }
}

TEST_CASE("a stretch filled alone equals the same stretch among others") {
  const Clip clip;
  const Keys keys = {
      {1,
       {"", {{0, film::truth(0)}, {5, film::truth(5)}, {6, film::truth(6)}, {11, std::nullopt}}}},
      {4, {"", {{2, film::truth(2, 1)}, {8, film::truth(8, 1)}}}}};
  for (const Model& model : film::both_models()) {
    const track::Setup setup = {model, film::light_options(model)};
    const std::map<Stretch, Filled> none;
    FrameWindow window(clip.job, 1);
    Timeline timeline(keys, none, setup, window);
    std::map<int, Filled> together;
    for (size_t frame = 0; frame < kFrames; ++frame) {
      for (const Result& result : timeline.results_on(frame)) {
        if (!std::isnan(result.box.x)) together[result.target].push_back(result);
      }
    }
    Filler filler(setup);
    for (const auto& [number, target] : keys) {
      Filled alone;
      for (const Stretch& stretch : stretches_of(target)) {
        const std::optional<Filled> filled =
            filler.fill(stretch, clip.job, [](const Step&) { return true; });
        std::ranges::copy(filled.value_or(Filled()), std::back_inserter(alone));
      }
      CHECK(film::same(alone, together[number]));
    }
    CHECK(!filler.fill(stretches_of(keys.at(1))[0], clip.job,
                       [](const Step& step) { return !step.backwards; }));
  }
}

// A box that moves right by a pixel a frame, and is off by `error(frame)` downwards.
Filled path(const auto& error) {
  Filled results;
  for (int frame = 0; frame <= 40; ++frame)
    results.push_back({0,
                       {static_cast<float>(frame), static_cast<float>(error(frame)), 40, 40},
                       0.9F,
                       Status::kTracked});
  return results;
}

TEST_CASE("the join takes out a drift that the other key shows") {
  const Filled joined =
      join(path([](int i) { return i / 5.0; }), path([](int i) { return (40 - i) / 5.0; }));
  REQUIRE(joined.size() == 40);
  // Both directions are 4 pixels off in the middle.
  CHECK(std::abs(joined[20].box.y) < 2);
  CHECK(doubts_in({0, joined[0].box}, joined).empty());
}

TEST_CASE("the join follows the direction that arrives, and doubts where they disagree") {
  const Filled joined =
      join(path([](int i) { return i < 10 ? 0 : 200; }), path([](int) { return 0; }));
  for (const Result& result : joined) CHECK(std::abs(result.box.y) < 4);
  const std::vector<Doubt> doubts = doubts_in({100, joined[0].box}, joined);
  REQUIRE(doubts.size() == 1);
  CHECK(doubts[0].first <= 110);
  CHECK(doubts[0].last >= 130);
}

}  // namespace
}  // namespace faf::keys
