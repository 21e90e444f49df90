#include "tools/eval/layouts.h"

#include <algorithm>
#include <regex>

#include "tools/eval/footage.h"
#include "tools/io/frame_order.h"

namespace faf::eval {
namespace {

using Sequences = std::vector<Sequence>;

bool has_any(const fs::path& folder, std::initializer_list<const char*> names) {
  std::error_code unreadable;
  return std::ranges::any_of(
      names, [&](const char* name) { return fs::exists(folder / name, unreadable); });
}

std::vector<fs::path> truth_files_in(const fs::path& folder) {
  static const std::regex other("readme|licen[cs]e|notes|list|(testing|training)_set|.*_time",
                                std::regex::icase);
  std::vector<fs::path> files = Listing(folder).files_ending(".txt");
  std::erase_if(files,
                [](const fs::path& file) { return std::regex_match(file.stem().string(), other); });
  return files;
}

std::string without_prefix(const std::string& name, std::string_view prefix) {
  return name.substr(name.starts_with(prefix) ? prefix.size() : 0);
}

Sequences otb(const fs::path& folder) {
  Sequences found;
  const auto take = [&](const char* file, const char* suffix) {
    if (!has_any(folder, {file})) return;
    found.push_back(
        {Benchmark::kOtb, "", folder_name(folder) + suffix, folder / file, folder, folder});
  };
  take("groundtruth_rect.txt", "");
  if (!found.empty()) return found;
  take("groundtruth_rect.1.txt", "-1");
  if (!found.empty() && io::read_lines(found[0].truth).empty()) found.clear();  // As Human4's is.
  take("groundtruth_rect.2.txt", "-2");
  return found;
}

Sequences tc128(const fs::path& folder) {
  Sequences found;
  if (!has_any(folder, {"img", (folder_name(folder) + "_gt.txt").c_str()})) return found;
  for (const fs::path& truth : Listing(folder).files_ending("_gt.txt")) {
    const std::string stem = truth.stem();
    found.push_back(
        {Benchmark::kTc128, "", stem.substr(0, stem.rfind('_')), truth, folder, folder});
  }
  if (found.size() == 1) found[0].name = folder_name(folder);
  return found;
}

Sequences nfs(const fs::path& folder) {
  Sequences found;
  for (const char* rate : {"30", "240"}) {
    const Listing listing(folder / rate);
    const std::string name =
        listing.folders.size() == 1 ? listing.folders[0].filename().string() : folder_name(folder);
    const fs::path images = folder / rate / name;
    const fs::path truth = images.string() + ".txt";
    if (fs::exists(truth) || (fs::is_directory(images) && name == folder_name(folder)))
      found.push_back({Benchmark::kNfs, rate, name, truth, images, folder});
  }
  return found;
}

Sequence unmarked(const fs::path& folder) {
  return {Benchmark::kPlain, "", folder_name(folder), folder / "groundtruth.txt", folder, folder};
}

// A folder may hold a video in place of its frames.
Sequence with_its_video(Sequence sequence) {
  if (has_any(sequence.home, {"img", "color"})) return sequence;
  const std::vector<fs::path> files = Listing(sequence.home).files;
  sequence.is_video = std::ranges::none_of(files, io::is_frame) &&
                      std::ranges::count_if(files, is_named_as_video) == 1;
  if (sequence.is_video) sequence.images = *std::ranges::find_if(files, is_named_as_video);
  return sequence;
}

// The three benchmarks that have a groundtruth.txt, and folders that only look like theirs.
Sequences by_side_files(const fs::path& folder) {
  static const std::regex got10k_name("got-10k_(train|val|test)_\\d+");
  Sequence sequence = unmarked(folder);
  const std::string name = io::lower_case(sequence.name);
  std::smatch split;
  // Its results have folders of the same names.
  if ((std::regex_match(name, split, got10k_name) &&
       has_any(folder, {"groundtruth.txt", "00000001.jpg"})) ||
      has_any(folder, {"cover.label"})) {
    sequence.layout = Benchmark::kGot10k;
    sequence.subset = split.empty() ? folder_name(folder / "..") : split.str(1);
  } else if (has_any(folder, {"full_occlusion.txt", "out_of_view.txt"})) {
    sequence.layout = Benchmark::kLasot;
  } else if (fs::is_regular_file(folder / "sequence") ||
             has_any(folder, {"camera_motion.label", "camera_motion.tag"}) ||
             (fs::exists(sequence.truth) && has_any(folder, {"color", "../list.txt"}))) {
    sequence.layout = Benchmark::kVot;
  } else {
    return fs::exists(sequence.truth) ? Sequences{with_its_video(sequence)} : Sequences();
  }
  return {sequence};
}

Sequences uav123(const fs::path& folder) {
  static const std::regex part("_\\d$");
  Sequences found;
  for (const std::string subset : {"UAV123", "UAV20L", "UAV123_10fps"}) {
    const fs::path videos = folder / "data_seq" / (subset == "UAV20L" ? "UAV123" : subset);
    for (const fs::path& truth : truth_files_in(folder / "anno" / subset)) {
      const std::string name = truth.stem();
      const std::string video =
          fs::exists(videos / name) ? name : std::regex_replace(name, part, "");
      found.push_back({Benchmark::kUav123, subset, name, truth, videos / video, ""});
    }
  }
  return found;
}

// Frames without truth are listed too, so that they are reported.
std::set<std::string> names_in(const fs::path& folder, const char* frames,
                               std::string_view prefix) {
  std::set<std::string> names;
  for (const fs::path& truth : truth_files_in(folder / "anno"))
    names.insert(without_prefix(truth.stem(), prefix));
  for (const fs::path& images : Listing(folder / frames).folders) names.insert(images.filename());
  for (const fs::path& zip : Listing(folder / "zips").files_ending(".zip"))
    names.insert(zip.stem());
  return names;
}

Sequences trackingnet(const fs::path& folder) {
  Sequences found;
  if (!has_any(folder, {"anno"}) || !has_any(folder, {"frames", "zips"})) return found;
  for (const std::string& name : names_in(folder, "frames", "")) {
    // A zip shows whether it is whole, and an unpacked copy does not.
    const fs::path zip = folder / "zips" / (name + ".zip");
    found.push_back({Benchmark::kTrackingNet, folder_name(folder), name,
                     folder / "anno" / (name + ".txt"),
                     fs::exists(zip) ? zip : folder / "frames" / name, ""});
  }
  return found;
}

Sequences repacked_nfs(const fs::path& folder) {
  Sequences found;
  if (!has_any(folder, {"anno"}) || !has_any(folder, {"sequences"})) return found;
  for (const std::string& name : names_in(folder, "sequences", "nfs_")) {
    found.push_back({Benchmark::kNfs, "30", name, folder / "anno" / ("nfs_" + name + ".txt"),
                     folder / "sequences" / name, ""});
  }
  return found;
}

Sequences truth_alone(const fs::path& folder) {
  const std::string name = folder_name(folder);
  Sequence kind = {};
  if (fs::is_directory(folder / "absent")) kind.layout = Benchmark::kLasot;
  if (name.starts_with("UAV123") || name == "UAV20L")
    kind = {Benchmark::kUav123, name, "", "", "", ""};
  Sequences found;
  for (const fs::path& truth : truth_files_in(folder))
    found.push_back({kind.layout, kind.subset, truth.stem(), truth, "", ""});
  return found;
}

Sequences lasot_toolkit(const fs::path& folder) {
  return has_any(folder, {"absent"}) ? truth_alone(folder) : Sequences();
}

bool has_frames(const fs::path& folder, const Listing& listing) {
  static const std::regex frame("\\d+\\.(jpe?g|png)", std::regex::icase);
  return has_any(folder, {"img", "color"}) ||
         std::ranges::any_of(listing.files, [](const fs::path& file) {
           return std::regex_match(file.filename().string(), frame);
         });
}

// The folders that a list.txt says belong, even if they are missing. Empty if it names none here.
std::set<fs::path> listed_in(const fs::path& folder) {
  std::set<fs::path> listed;
  if (!fs::is_regular_file(folder / "list.txt")) return listed;
  for (const io::Line& line : io::read_lines(folder / "list.txt"))
    listed.insert(folder / line.text);
  if (std::ranges::none_of(listed, [](const fs::path& it) { return has_any(it, {"."}); }))
    return {};
  return listed;
}

void add_videos(const fs::path& folder, const Listing& listing, Findings& findings) {
  std::set<fs::path> taken;
  for (const fs::path& file : listing.files) {
    if (!is_named_as_video(file)) continue;
    const Sequences found = labelled_video(file);
    findings.sequences.insert(findings.sequences.end(), found.begin(), found.end());
    if (found.empty()) {
      findings.strays.push_back(file);
    } else {
      taken.insert(found[0].truth);
    }
  }
  if (taken.empty()) return;
  for (const fs::path& file : truth_files_in(folder)) {
    if (!taken.contains(file)) findings.strays.push_back(file);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than kMaxDepth.
void search(const fs::path& folder, int depth, Findings& findings) {
  for (const auto layout : {otb, tc128, nfs, by_side_files, uav123, trackingnet, repacked_nfs,
                            lasot_toolkit, keyed_folder}) {
    const Sequences found = layout(folder);
    findings.sequences.insert(findings.sequences.end(), found.begin(), found.end());
    if (!found.empty()) return;
  }
  const Listing listing(folder);
  if (depth > 0 && has_frames(folder, listing)) {
    findings.sequences.push_back(unmarked(folder));
    return;
  }
  add_videos(folder, listing, findings);
  const std::set<fs::path> listed = listed_in(folder);
  std::set<fs::path> children = listed;
  children.insert(listing.folders.begin(), listing.folders.end());
  for (const fs::path& child : children) {
    if (child.extension() == ".exports") continue;  // Those of `faftrack ui`.
    const size_t before = findings.sequences.size();
    const bool belongs = listed.empty() || listed.contains(child);
    if (belongs && depth < kMaxDepth && has_any(child, {"."})) search(child, depth + 1, findings);
    if (findings.sequences.size() > before) continue;
    if (listed.contains(child)) {
      findings.sequences.push_back(unmarked(child));
    } else {
      findings.strays.push_back(child);
    }
  }
  for (const fs::path& zip : listing.files_ending(".zip")) {
    if (!fs::exists(folder / zip.stem())) findings.strays.push_back(zip);
  }
}

}  // namespace

Findings find_sequences(const fs::path& root) {
  if (is_named_as_video(root) && !fs::is_directory(root)) return {labelled_video(root), {}};
  if (!fs::is_directory(root) && root.extension() != ".zip")
    return {{{Benchmark::kPlain, "", root.stem(), root, "", ""}}, {}};
  Findings findings;
  search(root, 0, findings);
  if (std::ranges::any_of(findings.sequences,
                          [](const Sequence& it) { return fs::exists(it.truth); }))
    return findings;
  const Listing listing(root);
  const bool wrapped = truth_files_in(root).empty() && listing.folders.size() == 1;
  return {truth_alone(wrapped ? listing.folders[0] : root), {}};
}

}  // namespace faf::eval
