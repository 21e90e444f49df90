// The benchmarks' own files. The first byte picks the parser, and results go on to be scored.
#include <algorithm>
#include <cmath>

#include "tests/fuzz/target.h"
#include "tools/eval/annotations.h"
#include "tools/eval/measures.h"

namespace faf::fuzz {
namespace {

using namespace std::string_literals;
using eval::Protocol;

std::vector<std::string> seeds() {
  return {
      "f0,0,1,1,0\n", "f1\r\n0\r\n8\r\n",
      "n0 10 20 50 60 1 0 0 1 \"ball\"\n0 11 21 52 61 2 0 0 1 \"ball\"\n",
      "t1\n10,20,30.5,40\n12,20,40,22,38,50,10,48\n2\n0\n0\n1\nm10,20,4,2,1,2,5\n",
      "t10\t20\t30\t40\nNaN,NaN,NaN,NaN\n-5,1e2,30,40\n", "stracked\nuncertain\nlost\n",
      R"(j{"frame":9,"target":0,"box":[10,20,30,40],"score":1,"status":"tracked"}
{"frame":6,"box":[11.5,20,30,40],"status":"lost"}
{"frame":3,"box":[12,21,30,4e1]})",
      // A start, a rectangle, a mask and a failure.
      "b\1\0\4\0\0\0\0\1\0\0\0\1\0\0 A\0\0 A\0\0 B\0\0 B\3\12\0\12\0\4\0\2\0\2\0\1\0\7\0\0\2\0\0\0"s};
}

// Against a box, and against their own regions in another order.
void check_scores(const std::vector<eval::ResultRow>& rows) {
  eval::Truth truth = {{{10, 20, 30, 40}}, std::vector<bool>(rows.size())};
  for (size_t i = rows.size(); i > 1; --i) truth.regions.push_back(rows[i - 1].region);
  for (const Protocol protocol : {Protocol::kOtb, Protocol::kLasot, Protocol::kGot10k,
                                  Protocol::kTrackingNet, Protocol::kResets, Protocol::kStarts}) {
    const eval::Rules rules = {protocol, {1, 5}};
    const eval::Tally tally = eval::tally(rows, truth, {64, 48}, rules);
    const eval::Tally* const tallies[] = {&tally};
    for (const auto& [name, value] : eval::combine(tallies, rules).values) {
      if (name == "robustness" || name == "failures" || name == "absent") continue;
      const bool may_lack_frames = rows.size() == 1 || protocol == Protocol::kStarts ||
                                   name == "eao" || eval::FrameCounts().figures(1).contains(name);
      require(std::isnan(value) ? may_lack_frames : value >= 0 && value <= 1 + 1e-9,
              "a measure is a share");
    }
  }
}

bool run(const std::string& input) {
  if (input.empty()) return false;
  const std::string bytes = input.substr(1);
  const auto lines = attempt(
      [&] { return input[0] == 'b' ? eval::unpack_trajectory(bytes) : io::split_lines(bytes); });
  if (!lines) return false;
  if (input[0] == 'f') {
    const auto numbers = attempt([&] { return eval::parse_numbers(*lines); });
    require(!numbers || std::ranges::all_of(*numbers,
                                            [](double n) { return n == static_cast<unsigned>(n); }),
            "the numbers are whole");
    return numbers.has_value();
  }
  if (input[0] == 'n') {
    const auto regions = attempt([&] { return eval::parse_nfs_truth(*lines); });
    require(!regions || regions->size() == lines->size(), "each line is a frame");
    return regions.has_value();
  }
  if (input[0] == 's') return attempt([&] { return eval::parse_statuses(*lines); }).has_value();
  if (input[0] == 'j') {
    const auto trial = attempt([&] { return eval::parse_trial(*lines); });
    if (!trial) return false;
    require(trial->frames.size() == lines->size() && trial->rows.size() == lines->size(),
            "each line of a trial is a frame");
    check_scores(trial->rows);
    return true;
  }
  const auto rows = attempt([&] { return eval::parse_results(*lines); });
  if (!rows || rows->empty()) return false;
  require(rows->front().mark != eval::ResultRow::Mark::kStart || rows->size() == lines->size(),
          "each line of a trajectory is a frame");
  // A frame's number may stand for a million rows.
  if (rows->size() < 1000) check_scores(*rows);
  return true;
}

const bool kAdded = add_target("annotations", {seeds, run});

}  // namespace
}  // namespace faf::fuzz
