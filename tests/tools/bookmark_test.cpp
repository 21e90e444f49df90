#include "tools/track/bookmark.h"

#include <doctest/doctest.h>

namespace faf::track {
namespace {

// Users' saved states hold this text, so it must read in every release.
TEST_CASE("the note of a state of format 1 says where the run stood") {
  const std::optional<Bookmark> bookmark = Bookmark::parse(
      R"({"frame":7,"height":360,"labels":["cat"],"place":"12","reverse":true,"step":2,)"
      R"("width":640,"written":{"bytes":90,"checksum":4000000000,"format":"csv","place":"34"}})");
  REQUIRE(bookmark);
  const auto& [place, frame, step, reverse, width, height, labels, written, flags, print] =
      *bookmark;
  CHECK((place == "12" && frame == 7 && step == 2 && reverse && width == 640 && height == 360));
  CHECK(labels == std::vector<std::string>{"cat"});
  CHECK((written.place == "34" && written.format == "csv" && written.bytes == 90 &&
         written.checksum == 4000000000U));
  CHECK((!written.timed && !flags && !print));
}

TEST_CASE("the note of a state of format 2 also has the flags and the input's fingerprint") {
  const std::string note =
      R"({"fingerprint":{"bytes":5000000000,"digest":7},)"
      R"("flags":{"accept_damage":true,"exact":true,"upright":false},"frame":7,"height":360,)"
      R"("labels":[],"place":"12","reverse":false,"step":1,"width":640,)"
      R"("written":{"bytes":90,"checksum":4,"format":"csv","place":"34","timed":true}})";
  const std::optional<Bookmark> bookmark = Bookmark::parse(note);
  REQUIRE((bookmark && bookmark->flags));
  CHECK((bookmark->fingerprint == Fingerprint{5000000000, 7} && bookmark->written.timed));
  CHECK((bookmark->flags->accept_damage && bookmark->flags->exact && !bookmark->flags->upright));
  CHECK(bookmark->note() == note);
}

TEST_CASE("another program's note is no bookmark") {
  for (const char* note : {"", "frame 10", "{}", R"({"frame":1e60})"})
    CHECK(!Bookmark::parse(note));
}

}  // namespace
}  // namespace faf::track
