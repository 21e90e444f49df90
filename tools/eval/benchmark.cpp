#include "tools/eval/benchmark.h"

#include <algorithm>
#include <array>

#include "kernels/core/format.h"

namespace faf::eval {
namespace {

template <typename Value>
using Table = std::map<std::string_view, Value>;

// In the enumeration's order.
constexpr BenchmarkInfo kBenchmarks[] = {{"plain", "Sequences"},
                                         {"otb", "OTB"},
                                         {"vot", "VOT", Protocol::kResets},
                                         {"got10k", "GOT-10k", Protocol::kGot10k},
                                         {"lasot", "LaSOT", Protocol::kLasot},
                                         {"trackingnet", "TrackingNet", Protocol::kTrackingNet},
                                         {"uav123", "UAV123", Protocol::kOtb, "uav_"},
                                         {"nfs", "NfS", Protocol::kOtb, "nfs_"},
                                         {"tc128", "TC-128", Protocol::kOtb, "tpl_"}};

const Table<size_t> kWholeSizes = {{"OTB", 100},
                                   {"VOT 2015", 60},
                                   {"VOT 2016", 60},
                                   {"VOT 2017", 60},
                                   {"VOT 2018", 60},
                                   {"VOT 2019", 60},
                                   {"GOT-10k val", 180},
                                   {"GOT-10k test", 180},
                                   {"LaSOT test", 280},
                                   {"LaSOT all", 1400},
                                   {"TrackingNet TEST", 511},
                                   {"UAV123", 123},
                                   {"UAV123_10fps", 123},
                                   {"UAV20L", 20},
                                   {"NfS 30", 100},
                                   {"NfS 240", 100},
                                   {"TC-128", 129},
                                   {"LaSOT extension", 150}};

const Table<std::array<int, 4>> kLasotTests = {
    {"airplane", {1, 9, 13, 15}},     {"basketball", {1, 6, 7, 11}},
    {"bear", {2, 4, 6, 17}},          {"bicycle", {2, 7, 9, 18}},
    {"bird", {2, 3, 15, 17}},         {"boat", {3, 4, 12, 17}},
    {"book", {3, 10, 11, 19}},        {"bottle", {1, 12, 14, 18}},
    {"bus", {2, 5, 17, 19}},          {"car", {2, 6, 9, 17}},
    {"cat", {1, 3, 18, 20}},          {"cattle", {2, 7, 12, 13}},
    {"chameleon", {3, 6, 11, 20}},    {"coin", {3, 6, 7, 18}},
    {"crab", {3, 6, 12, 18}},         {"crocodile", {3, 4, 10, 14}},
    {"cup", {1, 4, 7, 17}},           {"deer", {4, 8, 10, 14}},
    {"dog", {1, 7, 15, 19}},          {"drone", {2, 7, 13, 15}},
    {"electricfan", {1, 10, 18, 20}}, {"elephant", {1, 12, 16, 18}},
    {"flag", {2, 3, 5, 9}},           {"fox", {2, 3, 5, 20}},
    {"frog", {3, 4, 9, 20}},          {"gametarget", {1, 2, 7, 13}},
    {"gecko", {1, 5, 16, 19}},        {"giraffe", {2, 10, 13, 15}},
    {"goldfish", {3, 7, 8, 10}},      {"gorilla", {4, 6, 9, 13}},
    {"guitar", {3, 8, 10, 16}},       {"hand", {2, 3, 9, 16}},
    {"hat", {1, 2, 5, 18}},           {"helmet", {5, 11, 13, 19}},
    {"hippo", {1, 7, 9, 20}},         {"horse", {1, 4, 12, 15}},
    {"kangaroo", {2, 5, 11, 14}},     {"kite", {4, 6, 10, 15}},
    {"leopard", {1, 7, 16, 20}},      {"licenseplate", {6, 12, 13, 15}},
    {"lion", {1, 5, 12, 20}},         {"lizard", {1, 3, 6, 13}},
    {"microphone", {2, 6, 14, 16}},   {"monkey", {3, 4, 9, 17}},
    {"motorcycle", {1, 3, 9, 18}},    {"mouse", {1, 8, 9, 17}},
    {"person", {1, 5, 10, 12}},       {"pig", {2, 10, 13, 18}},
    {"pool", {3, 7, 12, 15}},         {"rabbit", {10, 13, 17, 19}},
    {"racing", {10, 15, 16, 20}},     {"robot", {1, 5, 8, 19}},
    {"rubicCube", {1, 6, 14, 19}},    {"sepia", {6, 8, 13, 16}},
    {"shark", {2, 3, 5, 6}},          {"sheep", {3, 5, 7, 9}},
    {"skateboard", {3, 8, 16, 19}},   {"spider", {14, 16, 18, 20}},
    {"squirrel", {8, 11, 13, 19}},    {"surfboard", {4, 5, 8, 12}},
    {"swing", {10, 14, 17, 20}},      {"tank", {6, 9, 14, 16}},
    {"tiger", {4, 6, 12, 18}},        {"train", {1, 7, 11, 20}},
    {"truck", {3, 6, 7, 16}},         {"turtle", {5, 8, 9, 16}},
    {"umbrella", {2, 9, 17, 19}},     {"volleyball", {1, 13, 18, 19}},
    {"yoyo", {7, 15, 17, 19}},        {"zebra", {10, 14, 16, 17}}};

constexpr std::string_view kLasotExtensionClasses[] = {
    "atv",  "badminton", "cosplay", "dancingshoe", "footbag", "frisbee",     "jianzi",  "lantern",
    "misc", "opossum",   "paddle",  "raccoon",     "rhino",   "skatingshoe", "wingsuit"};

const Table<size_t> kUavStarts = {
    {"bird1_2", 775},     {"bird1_3", 1573},    {"car1_2", 751},      {"car1_3", 1627},
    {"car6_2", 487},      {"car6_3", 1807},     {"car6_4", 2953},     {"car6_5", 3925},
    {"car8_2", 1357},     {"car16_2", 415},     {"group1_2", 1333},   {"group1_3", 2515},
    {"group1_4", 3925},   {"group2_2", 907},    {"group2_3", 1771},   {"group3_2", 1567},
    {"group3_3", 2827},   {"group3_4", 4369},   {"person2_2", 1189},  {"person4_2", 1501},
    {"person5_2", 877},   {"person7_2", 1249},  {"person8_2", 1075},  {"person12_2", 601},
    {"person14_2", 847},  {"person14_3", 1813}, {"person17_2", 1501}, {"person19_2", 1243},
    {"person19_3", 2791}, {"truck4_2", 577},    {"uav1_2", 1555},     {"uav1_3", 2473}};

const Table<LengthRange> kVotLengths = {
    {"2015", {108, 371}}, {"2016", {108, 371}}, {"2019", {46, 291}}};

template <typename Value>
Value look_up(const Table<Value>& table, std::string_view name, Value otherwise) {
  return table.contains(name) ? table.at(name) : otherwise;
}

}  // namespace

const BenchmarkInfo& info(Benchmark benchmark) { return kBenchmarks[static_cast<int>(benchmark)]; }

std::map<std::string, Benchmark> benchmarks_by_flag() {
  std::map<std::string, Benchmark> all;
  for (const BenchmarkInfo& it : kBenchmarks)
    all.emplace(it.flag, static_cast<Benchmark>(all.size()));
  return all;
}

std::string title(Benchmark benchmark, const std::string& subset) {
  std::string name(info(benchmark).title);
  if (subset.empty()) return name;
  return benchmark == Benchmark::kUav123 ? subset : name + ' ' + subset;
}

size_t whole_size(const std::string& title) { return look_up(kWholeSizes, title, size_t{0}); }

std::string_view prefix_of(std::string_view name) {
  const auto* const found =
      std::ranges::find(kBenchmarks, name.substr(0, 4), &BenchmarkInfo::prefix);
  return found == std::end(kBenchmarks) ? "" : found->prefix;
}

std::set<std::string> lasot_test_names() {
  std::set<std::string> names;
  for (const auto& [kind, numbers] : kLasotTests) {
    for (const int number : numbers) names.insert(faf::format("{}-{}", kind, number));
  }
  return names;
}

bool is_lasot_extension(std::string_view name) {
  return std::ranges::count(kLasotExtensionClasses, name.substr(0, name.rfind('-'))) > 0;
}

// The download has 2,703 frames, but the toolkit's truth and the published results stop here.
size_t scored_length(std::string_view name, size_t rows) {
  return name == "paddle-1" ? std::min<size_t>(rows, 2500) : rows;
}

bool has_surplus_results(std::string_view name) {
  return name == "monkey-17" || name == "paddle-1" || name == "paddle-10";
}

size_t uav123_first_frame(std::string_view name) { return look_up(kUavStarts, name, size_t{1}); }

LengthRange vot_lengths(std::string_view year) { return look_up(kVotLengths, year, {100, 356}); }

}  // namespace faf::eval
