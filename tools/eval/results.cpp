#include "tools/eval/results.h"

#include <algorithm>
#include <numeric>
#include <regex>

namespace faf::eval {
namespace {

// Those of `faftrack track`. Of a sequence's files, the one that comes first here is scored.
constexpr std::string_view kEndings[] = {".txt", ".jsonl", ".csv", ".mot.txt", ".xml"};

std::string name_of(const fs::path& file) {
  return file.stem().extension() == ".mot" ? file.stem().stem() : file.stem();
}

// Past the last ending if it has none of them.
size_t format_rank(const fs::path& file) {
  const std::string ending = io::lower_case(file.filename().string().substr(name_of(file).size()));
  return std::ranges::find(kEndings, ending) - std::begin(kEndings);
}

class Finder {
 public:
  explicit Finder(const Dataset& dataset) : benchmark_(dataset.benchmark) {
    for (const Sequence& sequence : dataset.sequences) {
      names_.insert(sequence.name);
      if (sequence.target) keyed_.insert(sequence.name);
      by_key_.emplace(name_key(sequence.name), sequence.name);
    }
  }

  // The runs in this folder, or else those below it.
  // NOLINTNEXTLINE(misc-no-recursion): no deeper than kMaxDepth.
  std::vector<Run> search(const fs::path& folder, int depth) const {
    const Listing listing(folder);
    std::vector<Run> runs = runs_in(folder, listing);
    if (!runs.empty() || depth == kMaxDepth) return runs;
    // VOT keeps its other experiments beside this one.
    if (fs::is_directory(folder / "baseline")) {
      runs = search(folder / "baseline", depth + 1);
      if (!runs.empty() && !runs[0].number.empty()) return runs;
      runs.clear();
    }
    for (const fs::path& child : listing.folders)
      std::ranges::move(search(child, depth + 1), std::back_inserter(runs));
    return runs;
  }

 private:
  // Empty if it is no sequence's. A loose spelling must fit only one.
  std::string sequence_named(const std::string& spelling) const {
    if (names_.contains(spelling)) return spelling;
    const std::string key = name_key(spelling);
    return by_key_.count(key) == 1 ? by_key_.find(key)->second : "";
  }

  // OTB's Basketball and TC-128's tpl_Basketball may be side by side.
  std::vector<fs::path> own_files(const Listing& listing) const {
    std::vector<fs::path> files = listing.files;
    std::erase_if(files,
                  [](const fs::path& file) { return format_rank(file) == std::size(kEndings); });
    std::ranges::stable_sort(files, {}, format_rank);
    if (benchmark_ == Benchmark::kPlain) return files;
    const auto prefix = [](const fs::path& file) { return prefix_of(file.filename().native()); };
    const std::string_view own = info(benchmark_).prefix;
    const std::string_view wanted = std::ranges::count(files, own, prefix) > 0 ? own : "";
    std::erase_if(files, [&](const fs::path& file) {
      return prefix(file) != wanted && (prefix(file).empty() || !names_.contains(name_of(file)));
    });
    return files;
  }

  static void add(Run& run, const std::string& name, const fs::path& file) {
    const auto [place, added] = run.files.emplace(name, file);
    if (added || place->second.stem() == name) return;
    if (file.stem() != name && file.stem() != place->second.stem())
      throw io::file_error(file, "it and {} are both results for {}",
                           place->second.filename().string(), name);
    place->second = file;
  }

  std::vector<Run> runs_in(const fs::path& folder, const Listing& listing) const {
    static const std::regex numbered(R"((.*)_(\d{3})\.(txt|bin))");
    std::map<std::string, Run> by_number;
    std::map<std::string, size_t> ranks;
    for (const fs::path& file : own_files(listing)) {
      const std::string name = sequence_named(name_of(file));
      if (name.empty()) continue;
      const size_t best = ranks.emplace(name, format_rank(file)).first->second;
      if (format_rank(file) == best) add(by_number[""], name, file);
    }
    for (const fs::path& child : listing.folders) {
      const std::string name = sequence_named(child.filename());
      if (name.empty()) continue;
      for (const fs::path& file : Listing(child).files) {
        const std::string filename = file.filename();
        std::smatch parts;
        if (std::regex_match(filename, parts, numbered) && parts.str(1) == child.filename())
          add(by_number[parts[2]], name, file);
        const std::optional<size_t> start = io::parse_count(file.stem().string());
        if (!start || file.extension() != ".jsonl") continue;
        Run& run = by_number[""];
        run.trials[name][*start] = file;
        if (!keyed_.contains(name)) run.spacing = std::gcd(run.spacing, *start);
      }
    }
    // The GOT-10k packer leaves the files that it copied.
    if (by_number.size() > 1) by_number.erase("");
    std::vector<Run> runs;
    runs.reserve(by_number.size());
    for (auto& [number, run] : by_number)
      runs.push_back({folder, number, std::move(run.files), std::move(run.trials), run.spacing});
    return runs;
  }

  Benchmark benchmark_;
  std::set<std::string> names_, keyed_;
  std::multimap<std::string, std::string> by_key_;
};

// What the folders of one tracker's runs have in common: default_000, run1 or seed-2.
std::string without_run_number(const fs::path& folder) {
  static const std::regex number(R"((_\d{3}|(run|seed)[-_]?\d+)(?=/|$))", std::regex::icase);
  return std::regex_replace(folder.string(), number, "");
}

}  // namespace

Results find_results(const fs::path& path, const Dataset& dataset) {
  const std::vector<Sequence>& sequences = dataset.sequences;
  if (fs::exists(path) && !fs::is_directory(path) && sequences.size() == 1)
    return {path.stem(), path, {{path.parent_path(), "", {{sequences[0].name, path}}}}};
  if (!fs::is_directory(path)) throw io::file_error(path, "there is no such folder");
  Results results = {folder_name(path), path, Finder(dataset).search(path, 0)};
  if (results.runs.empty())
    throw io::file_error(path, "it holds no results for these sequences, such as {}.txt",
                         sequences[0].name);
  std::set<std::string> trackers;
  for (const Run& run : results.runs)
    trackers.insert(without_run_number(run.folder.lexically_relative(path)));
  if (trackers.size() > 1)
    throw io::file_error(path, "it holds several sets of results ({}); give the folder of each",
                         some_of(trackers));
  constexpr std::string_view kLasotSuffix = "_tracking_result";
  if (results.name.ends_with(kLasotSuffix))
    results.name.resize(results.name.size() - kLasotSuffix.size());
  return results;
}

void name_apart(std::span<Results> all) {
  std::map<std::string, int> uses;
  for (const Results& results : all) ++uses[results.name];
  for (Results& results : all) {
    if (uses[results.name] > 1) results.name = results.path;
  }
}

}  // namespace faf::eval
