#include "tools/eval/dataset.h"

#include <algorithm>
#include <regex>
#include <sstream>

#include "tools/eval/footage.h"
#include "tools/eval/layouts.h"

namespace faf::eval {
namespace {

using Names = std::set<std::string>;

Names names_of(const std::vector<Sequence>& sequences) {
  Names names;
  for (const Sequence& sequence : sequences) names.insert(sequence.name);
  return names;
}

Benchmark choose_layout(const std::vector<Sequence>& sequences, std::optional<Benchmark> wanted) {
  std::set<Benchmark> layouts;
  for (const Sequence& sequence : sequences) layouts.insert(sequence.layout);
  layouts.erase(Benchmark::kPlain);
  if (layouts.empty()) return Benchmark::kPlain;
  if (layouts.size() == 1) return *layouts.begin();
  if (wanted && (layouts.contains(*wanted) || wanted == Benchmark::kPlain)) return *wanted;
  Names titles;
  for (const Benchmark layout : layouts) titles.insert(title(layout, ""));
  throw io::bad_input("it holds several benchmarks ({}); give the folder of one, or --benchmark",
                      some_of(titles));
}

std::string choose_subset(const Names& subsets, const std::string& wanted) {
  for (const std::string& subset : subsets) {
    if (io::lower_case(subset) == io::lower_case(wanted)) return subset;
  }
  if (!wanted.empty())
    throw io::bad_input("it has no subset {}, only {}", io::excerpt(wanted), some_of(subsets));
  for (const char* usual : {"val", "test", "TEST", "UAV123", "30"}) {
    if (subsets.contains(usual)) return usual;
  }
  return *subsets.begin();
}

void note_other_subsets(Dataset& dataset, Names subsets) {
  subsets.erase(dataset.subset);
  if (!subsets.empty()) dataset.notes.push_back("--subset also takes " + some_of(subsets));
}

// Of all that was found, those of one layout and subset, and the unmarked folders among them.
void take_sequences(Dataset& dataset, Findings found, const fs::path& root,
                    const std::string& subset) {
  const Benchmark layout = dataset.benchmark;
  const auto is_ours = [&](const Sequence& it) {
    return layout == Benchmark::kPlain ? it.layout != layout || fs::exists(it.truth)
                                       : it.layout == layout;
  };
  Names subsets;
  for (const Sequence& sequence : found.sequences) {
    if (is_ours(sequence)) subsets.insert(sequence.subset);
  }
  dataset.subset = choose_subset(subsets, subsets == Names{""} ? "" : subset);
  note_other_subsets(dataset, subsets);
  std::set<fs::path> parents;
  for (const Sequence& sequence : found.sequences) {
    if (!is_ours(sequence) || sequence.subset != dataset.subset) continue;
    dataset.sequences.push_back(sequence);
    parents.insert(sequence.home.parent_path());
  }
  Names left_out;
  for (Sequence& sequence : found.sequences) {
    if (is_ours(sequence)) continue;
    if (sequence.layout != Benchmark::kPlain || sequence.home.empty() ||
        !parents.contains(sequence.home.parent_path())) {
      left_out.insert(sequence.name);
      continue;
    }
    sequence.layout = layout;
    if (layout == Benchmark::kOtb && !fs::exists(sequence.truth))
      sequence.truth.replace_filename("groundtruth_rect.txt");
    dataset.sequences.push_back(sequence);
  }
  parents.insert((root / "").parent_path());
  for (const fs::path& stray : found.strays) {
    if (parents.contains(stray.parent_path())) left_out.insert(stray.filename());
  }
  if (!left_out.empty())
    dataset.notes.push_back("not taken as its sequences: " + some_of(left_out));
}

// Its splits share their folders.
void choose_lasot_split(Dataset& dataset, const fs::path& root, const Choice& choice) {
  Names tests;
  const fs::path list = root / "testing_set.txt";
  if (fs::exists(list)) {
    for (const io::Line& line : io::read_lines(list)) tests.insert(line.text);
  }
  const bool listed = !tests.empty();
  if (!listed) tests = lasot_test_names();
  const Names names = names_of(dataset.sequences);
  const bool only_tests = std::ranges::includes(tests, names);
  const bool has_tests = choice.names.empty() && (listed || std::ranges::includes(names, tests));
  const size_t extensions = std::ranges::count_if(names, is_lasot_extension);
  const bool only_extension = extensions == names.size();
  Names subsets = {"all", "test"};
  if (extensions > 0) subsets.insert("extension");
  const std::string usual = only_extension ? "extension" : only_tests || has_tests ? "test" : "all";
  dataset.subset = choose_subset(subsets, choice.subset.empty() ? usual : choice.subset);
  if (!only_tests && !only_extension) note_other_subsets(dataset, subsets);
  std::erase_if(dataset.sequences, [&](const Sequence& it) {
    return dataset.subset == "test" ? !tests.contains(it.name)
                                    : dataset.subset == "extension" && !is_lasot_extension(it.name);
  });
}

// A long-term set marks an absent target with NaN. The others have none, or an empty mask.
bool marks_absence(const Sequence& sequence) {
  try {
    return std::ranges::any_of(read_truth(sequence).regions,
                               [](const io::Region& region) { return std::isnan(region.w); });
  } catch (const io::FileError&) {
    return false;  // It is reported when its turn comes.
  }
}

// With resets, a tracker that has lost such a target would not be counted as failing.
void refuse_long_term(const Dataset& dataset, const fs::path& root) {
  static const std::regex named(R"(\b(vot[-_ /0-9]*(lt|long[-_ ]?term)|ltb[-_ ]?\d\d)(?![a-z]))",
                                std::regex::icase);
  const auto absent = std::ranges::find_if(dataset.sequences, marks_absence);
  const bool leaves = absent != dataset.sequences.end();
  if (!leaves && !std::regex_search(fs::absolute(root).string(), named)) return;
  throw io::bad_input(
      "it is a long-term VOT set ({}), which has no resets; run VOT's toolkit with `faftrack "
      "trax`, "
      "or give --benchmark plain for one pass by OTB's rules",
      leaves ? "the target leaves " + absent->name : "by its name");
}

// By the folder's name, or else by a sequence that came or went in that year.
void choose_vot_year(Dataset& dataset, const fs::path& root, const std::string& wanted) {
  const Names names = names_of(dataset.sequences);
  const std::string path = io::lower_case(fs::absolute(root));
  std::smatch year;
  if (!wanted.empty()) {
    dataset.subset = choose_subset({"2015", "2016", "2017", "2018", "2019"}, wanted);
  } else if (std::regex_search(path, year, std::regex(".*vot[-_ a-z]{0,4}(20\\d\\d)"))) {
    dataset.subset = year[1];
  } else if (names.contains("agility")) {
    dataset.subset = "2019";
  } else {
    dataset.subset = names.contains("gymnastics4") ? "2016" : "2018";
  }
  if (dataset.subset > "2019" || fs::exists(dataset.sequences[0].home / "anchor.value"))
    dataset.notes.emplace_back(
        "from 2020 on, VOT has no resets: its own scores are not comparable");
}

void keep_named(std::vector<Sequence>& sequences, const std::vector<std::string>& names) {
  const Names all = names_of(sequences);
  Names kept;
  const auto keep = [&](const std::string& name) {
    const auto match =
        all.contains(name) ? all.find(name) : std::ranges::find(all, name_key(name), name_key);
    if (match != all.end()) kept.insert(*match);
    return match != all.end();
  };
  for (const std::string& list : names) {
    if (keep(list)) continue;  // A name may hold a comma.
    std::istringstream parts(list);
    for (std::string name; std::getline(parts, name, ',');) {
      if (!name.empty() && !keep(name))
        throw io::bad_input("it has no sequence {}", io::excerpt(name));
    }
  }
  if (kept.empty()) throw std::invalid_argument("--sequences names none");
  std::erase_if(sequences, [&](const Sequence& it) { return !kept.contains(it.name); });
}

Dataset choose(Findings found, const fs::path& root, const Choice& choice) {
  if (found.sequences.empty())
    throw std::invalid_argument("it holds no sequences with ground truth");
  Dataset dataset = {choose_layout(found.sequences, choice.benchmark), "", {}, {}};
  take_sequences(dataset, std::move(found), root, choice.subset);
  const bool has_subsets = !dataset.subset.empty();
  if (choice.benchmark && choice.benchmark != dataset.benchmark) {
    if (std::ranges::any_of(dataset.sequences,
                            [](const Sequence& it) { return it.is_video || it.target; }))
      throw std::invalid_argument("videos and key files take no --benchmark");
    dataset.benchmark = *choice.benchmark;
    dataset.subset.clear();
  }
  if (dataset.benchmark == Benchmark::kLasot) choose_lasot_split(dataset, root, choice);
  if (dataset.benchmark == Benchmark::kVot) {
    refuse_long_term(dataset, root);
    choose_vot_year(dataset, root, choice.subset);
  }
  if (!has_subsets && dataset.subset.empty() && !choice.subset.empty())
    throw std::invalid_argument("it has no subsets");
  if (dataset.sequences.empty()) throw io::bad_input("it has no sequence of {}", dataset.title());
  if (!choice.names.empty()) keep_named(dataset.sequences, choice.names);
  std::ranges::stable_sort(dataset.sequences, {}, &Sequence::name);
  const auto twin = std::ranges::adjacent_find(dataset.sequences, {}, &Sequence::name);
  if (twin != dataset.sequences.end()) {
    throw io::bad_input("two sequences are named {}: {} and {}", twin->name, twin->truth.string(),
                        std::next(twin)->truth.string());
  }
  std::ranges::move(notes_on_labels(dataset.sequences), std::back_inserter(dataset.notes));
  return dataset;
}

}  // namespace

std::string Dataset::description() const {
  const size_t whole = whole_size(title());
  const std::string count = counted(sequences.size(), "sequence");
  if (benchmark == Benchmark::kPlain) return count + ", by OTB's rules";
  if (whole == 0 || whole == sequences.size()) return faf::format("{}, {}", title(), count);
  return faf::format("{}, {} (the whole benchmark has {})", title(), count, whole);
}

Dataset open_dataset(const fs::path& root, const Choice& choice) {
  if (!fs::exists(root)) throw io::file_error(root, "there is no such folder");
  return io::naming(root, [&] { return choose(find_sequences(root), root, choice); });
}

std::string name_key(const std::string& name) {
  std::string key = io::lower_case(name.substr(prefix_of(name).size()));
  std::ranges::replace_if(
      key, [](char c) { return c == '_' || c == '.'; }, '-');
  return key == "human4" ? "human4-2" : key;
}

}  // namespace faf::eval
