#include "tools/io/box_text.h"

#include <doctest/doctest.h>

#include <cmath>

#include "kernels/rules/random.h"

namespace faf::io {
namespace {

TEST_CASE("a box reads the same however it is separated") {
  for (const char* text : {"-1.5,20,30,40", "-1.5\t20\t30\t40\r", " -1.5  20 30 40 ",
                           "-1.5, 20, 30, 40,", "-15e-1,2e1,30.0,40."}) {
    CHECK(to_text(parse_box(text)) == "-1.5,20,30,40");
  }
}

TEST_CASE("text that is not a box is refused") {
  for (const char* text :
       {"", "1,2,3", "1,2,3,4,5", "1,,2,3,4", "1,2,3,4px", "x,y,w,h", "1,5 2,5 3,5 4,5"}) {
    CAPTURE(std::string(text));
    CHECK_THROWS_AS(parse_box(text), std::invalid_argument);
  }
}

TEST_CASE("a polygon becomes the upright box of its area") {
  CHECK(to_text(parse_box("10,20,40,20,40,30,10,30")) == "10,20,31,11");
  const Box diamond = parse_box("50,40,60,50,50,60,40,50");
  CHECK(diamond.w == doctest::Approx(std::sqrt(200) + 1));
  CHECK(diamond.x + (diamond.w - 1) / 2 == doctest::Approx(50));
}

TEST_CASE("a written box reads back exactly") {
  ops::Random random = {7};
  const auto draw = [&] {
    return std::ldexp(random.centred(), static_cast<int>(random.next() % 50) - 28);
  };
  for (int i = 0; i < 2000; ++i) {
    const Box box = {draw(), draw(), draw(), draw()};
    const Box read = parse_box(to_text(box));
    REQUIRE((read.x == box.x && read.y == box.y && read.w == box.w && read.h == box.h));
  }
}

}  // namespace
}  // namespace faf::io
