// The benchmarks, and what is published about them but is not in their downloads.
#pragma once

#include <map>
#include <set>
#include <string>

namespace faf::eval {

enum class Benchmark { kPlain, kOtb, kVot, kGot10k, kLasot, kTrackingNet, kUav123, kNfs, kTc128 };
// The rules by which results are scored.
enum class Protocol { kOtb, kLasot, kGot10k, kTrackingNet, kResets, kStarts };

struct BenchmarkInfo {
  std::string_view flag, title;
  Protocol protocol = Protocol::kOtb;
  // What pytracking puts before the names, as it keeps all benchmarks' results in one folder.
  std::string_view prefix = {};
};
const BenchmarkInfo& info(Benchmark benchmark);
// As --benchmark takes them.
std::map<std::string, Benchmark> benchmarks_by_flag();

// Such as "GOT-10k val".
std::string title(Benchmark benchmark, const std::string& subset);
// How many sequences a whole download has, or 0 if that is not fixed.
size_t whole_size(const std::string& title);

// The benchmark's prefix that this name starts with, or nothing.
std::string_view prefix_of(std::string_view name);

std::set<std::string> lasot_test_names();
bool is_lasot_extension(std::string_view name);
// Of a sequence with this many rows of truth, how many its toolkit scores.
size_t scored_length(std::string_view name, size_t rows);
// Whether published results are known to have more rows than that.
bool has_surplus_results(std::string_view name);

// The number of the frame on which a part such as "car1_2" starts, at 30 frames a second.
size_t uav123_first_frame(std::string_view name);

// The lengths of segment over which a year's VOT challenge averages the expected overlap.
struct LengthRange {
  size_t low, high;
};
LengthRange vot_lengths(std::string_view year);

}  // namespace faf::eval
