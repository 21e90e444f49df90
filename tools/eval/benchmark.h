// The benchmarks, and what is published about them but is not in their downloads.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace faf::eval {

enum class Benchmark { kPlain, kOtb, kVot, kGot10k, kLasot, kTrackingNet, kUav123, kNfs, kTc128 };

// As --benchmark takes them, in the order above.
std::vector<std::string> benchmark_flags();
Benchmark benchmark_from_flag(std::string_view flag);

// Such as "GOT-10k val".
std::string title(Benchmark benchmark, const std::string& subset);
// How many sequences a whole download has, or 0 if that is not fixed.
size_t whole_size(const std::string& title);

// What pytracking puts before the names, as it keeps all benchmarks' results in one folder.
std::string_view name_prefix(Benchmark benchmark);
std::string_view prefix_of(std::string_view name);

std::set<std::string> lasot_test_names();
// The number of the frame on which a part such as "car1_2" starts, at 30 frames a second.
size_t uav123_first_frame(std::string_view name);

// The lengths of segment over which a year's VOT challenge averages the expected overlap.
struct LengthRange {
  size_t low, high;
};
LengthRange vot_lengths(std::string_view year);

}  // namespace faf::eval
