// Each fuzz target on its seeds and on seeded mutations of them, with any compiler.
#include <doctest/doctest.h>

#include "kernels/rules/random.h"
#include "tests/fuzz/target.h"

REGISTER_EXCEPTION_TRANSLATOR(const faf::fuzz::Broken& broken) { return broken.invariant.c_str(); }

namespace faf::fuzz {
namespace {

void mutate(std::string& text, const std::string& donor, ops::Random& random) {
  const auto below = [&](size_t end) { return end == 0 ? 0 : random.next() % end; };
  constexpr std::string_view kTelling = "0123456789-.e,; \t\r\n\"\\#=\xff\x7f\x80";
  const size_t at = below(text.size());
  const size_t length = 1 + below(8);
  switch (below(6)) {
    case 0:
      text.replace(at, 1, 1, static_cast<char>(random.next()));
      break;
    case 1:
    case 2:
      text.replace(at, 1, 1, kTelling[below(kTelling.size())]);
      break;
    case 3:
      text.insert(at, donor, below(donor.size()), length);
      break;
    case 4:
      text.erase(at, length);
      break;
    default:
      text.resize(at);
  }
}

void check(const Target& target) {
  const std::vector<std::string> seeds = target.seeds();
  for (const std::string& seed : seeds) {
    CAPTURE(seed);
    CHECK(target.run(seed));
  }
  ops::Random random = {1};
  int accepted = 0;
  for (int round = 0; round < target.rounds; ++round) {
    std::string input = seeds[round % seeds.size()];
    for (uint64_t left = 1 + random.next() % 3; left > 0; --left)
      mutate(input, seeds[random.next() % seeds.size()], random);
    CAPTURE(input);
    REQUIRE_NOTHROW(accepted += target.run(input) ? 1 : 0);
  }
  // Otherwise the mutations would only be testing one way out.
  CHECK(accepted > 0);
  CHECK(accepted < target.rounds);
}

TEST_CASE("each parser keeps its invariants on mutated input") {
  REQUIRE(!targets().empty());
  for (const auto& target : targets()) {
    SUBCASE(target.first.c_str()) { check(target.second); }
  }
}

}  // namespace
}  // namespace faf::fuzz
