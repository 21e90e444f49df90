#include "tools/eval/footage.h"

#include <set>

#include "tools/io/interrupt.h"
#include "tools/io/key_file_name.h"
#include "tools/io/output_file.h"
#include "tools/io/sequence.h"
#include "tools/keys/key_file.h"
#include "tools/keys/side_file.h"

namespace faf::eval {
namespace {

using Targets = std::map<int, io::BoxTable>;

Targets read_targets(const fs::path& file, keys::Images images) {
  return io::parse_file(
      file, [&](std::span<const io::Line> lines) { return keys::parse_targets(lines, images); });
}

std::optional<Targets> targets_if_readable(const fs::path& file, keys::Images images) {
  try {
    return read_targets(file, images);
  } catch (const io::FileError&) {
    return std::nullopt;
  }
}

// Where a file marks some rows as keys, a person gave those, whatever score they still carry.
bool is_model_made(const io::BoxTable& table) {
  const auto is_rated = [](const io::BoxRow& row) {
    return row.status || (row.score && *row.score > 0 && *row.score < 1);
  };
  return std::ranges::all_of(table.rows, &io::BoxRow::keyframe) &&
         std::ranges::any_of(table.rows, is_rated);
}

// The file that a side file stands in for. A key file of the footage itself has none.
fs::path original_of(const Sequence& sequence) {
  std::string name = sequence.truth;
  while (name.ends_with(io::kKeyFileEnding)) {
    const std::string shorter = name.substr(0, name.rfind(io::kKeyFileEnding));
    if (!fs::is_regular_file(shorter) || is_named_as_video(shorter)) break;
    name = shorter;
  }
  return name;
}

// Empty if there is none.
fs::path labels_beside(const fs::path& video) {
  for (const fs::path& named :
       {io::key_file_of(video), io::key_file_of(fs::path(video).replace_extension())}) {
    if (fs::path file = keys::current_file(named); fs::exists(file)) return file;
  }
  std::vector<std::string> found;
  for (const char* ending : {".txt", ".csv", ".tsv", ".jsonl", ".mot.txt", ".xml", ".json"}) {
    const fs::path file = keys::current_file(fs::path(video).replace_extension(ending));
    if (fs::exists(file)) found.push_back(file);
  }
  if (found.size() < 2) return found.empty() ? "" : found[0];
  // Cameras and downloaders leave their own notes beside a video.
  const std::string first = found[0];
  std::erase_if(found, [](const std::string& file) { return !targets_if_readable(file, {}); });
  if (found.size() > 1)
    throw io::file_error(video, "it has several box files ({}); keep only its truth beside it",
                         some_of(found));
  return found.empty() ? first : found[0];
}

std::vector<fs::path> images_of(const Sequence& sequence) {
  return sequence.is_video ? std::vector<fs::path>() : io::open_sequence(sequence.images).frames;
}

std::vector<Sequence> each_target(const Sequence& footage) {
  const std::optional<Targets> readable = targets_if_readable(footage.truth, images_of(footage));
  if (!readable) {
    Sequence broken = footage;  // It is reported in its turn.
    broken.target = 0;
    return {broken};
  }
  const Targets& targets = *readable;
  if (targets.size() == 1 && targets.begin()->second.numbering == io::BoxTable::Numbering::kByPlace)
    return {footage};
  std::vector<Sequence> sequences;
  for (const auto& [number, table] : targets) {
    Sequence& sequence = sequences.emplace_back(footage);
    sequence.target = number;
    if (targets.size() > 1) sequence.name += faf::format("-{}", number);
  }
  return sequences;
}

Truth keyed_truth(const io::BoxTable& table, size_t frames) {
  if (table.numbering == io::BoxTable::Numbering::kByPlace && table.rows.size() != frames)
    throw io::bad_input("it has {} for {}", counted(table.rows.size(), "row"),
                        counted(frames, "frame"));
  Truth truth = {std::vector(frames, io::kAbsent), std::vector<bool>(frames)};
  const bool model_made = is_model_made(table);
  for (const size_t origin = table.origin(frames); const io::BoxRow& row : table.rows) {
    const size_t frame = row.frame - origin;
    const bool seen = row.region.has_area() && row.status != Status::kLost;
    if (seen && frame >= frames)
      throw io::bad_input("it has a box on frame {}, but the frames are 0 to {}", frame,
                          frames - 1);
    if (model_made && row.status.value_or(Status::kTracked) != Status::kTracked) continue;
    if (!row.keyframe || frame >= frames || (!seen && truth.keys.empty())) continue;
    if (seen) truth.regions[frame] = row.region;
    truth.keys.push_back(frame);
  }
  if (truth.keys.empty()) throw std::invalid_argument("a target has no key with a box");
  if (truth.keys.size() == frames) truth.keys.clear();
  return truth;
}

// Another video of the same name gets another folder.
fs::path folder_for(const fs::path& video) {
  const std::string identity =
      faf::format("{} {} {}", fs::canonical(video).string(), fs::file_size(video),
                  fs::last_write_time(video).time_since_epoch().count());
  return faf::format("{}-{:016x}", video.stem().string(), std::hash<std::string>()(identity));
}

}  // namespace

bool is_named_as_video(const fs::path& file) {
  constexpr std::string_view kExtensions[] = {".mp4", ".m4v", ".mov", ".mkv",  ".webm", ".avi",
                                              ".wmv", ".flv", ".mpg", ".mpeg", ".mts",  ".m2ts",
                                              ".ts",  ".mxf", ".ogv", ".3gp",  ".y4m",  ".gif"};
  return std::ranges::count(kExtensions, io::lower_case(file.extension())) > 0;
}

std::vector<Sequence> labelled_video(const fs::path& video) {
  const fs::path labels = labels_beside(video);
  if (labels.empty()) return {};
  return each_target({Benchmark::kPlain, "", video.stem(), labels, video, "", true});
}

std::vector<Sequence> keyed_folder(const fs::path& folder) {
  const fs::path labels = keys::current_file(
      io::key_file_of((fs::absolute(folder) / "").lexically_normal().parent_path()));
  if (!fs::exists(labels)) return {};
  return each_target({Benchmark::kPlain, "", folder_name(folder), labels, folder, ""});
}

std::vector<std::string> notes_on_labels(const std::vector<Sequence>& sequences) {
  std::set<fs::path> seen;
  std::vector<std::string> model_made;
  std::vector<std::string> notes;
  for (const Sequence& sequence : sequences) {
    if (!sequence.target || !seen.insert(sequence.truth).second) continue;
    const Targets targets =
        targets_if_readable(sequence.truth, images_of(sequence)).value_or(Targets());
    if (std::ranges::any_of(targets, is_model_made, &Targets::value_type::second))
      model_made.push_back(sequence.truth.filename());
    if (const fs::path newer = keys::newer_than_side_file(original_of(sequence)); !newer.empty())
      notes.push_back(faf::format("{} is newer than {}, which is read in its place", newer.string(),
                                  sequence.truth.filename().string()));
  }
  if (!model_made.empty())
    notes.push_back("model-made labels, read without their uncertain and lost rows: " +
                    some_of(model_made));
  return notes;
}

Truth read_keyed_truth(const Sequence& sequence) {
  const std::vector<fs::path> images = images_of(sequence);
  Targets targets = read_targets(sequence.truth, images);
  const size_t frames =
      sequence.is_video ? io::VideoFile(sequence.images, {}, 1).frames() : images.size();
  if (frames == 0) throw io::file_error(sequence.images, "it has no frames");
  return io::naming(sequence.truth,
                    [&] { return keyed_truth(targets[sequence.target.value_or(0)], frames); });
}

std::vector<fs::path> labelled_images(const Sequence& sequence, const Clip& clip,
                                      const fs::path& folder) {
  if (!clip.video && clip.truth.keys.empty()) return clip.frames.paths;
  if (clip.video && folder.empty()) return {};
  const fs::path own = clip.video ? folder / folder_for(sequence.images) : "";
  std::vector<fs::path> paths;
  for (io::Image image; const size_t frame : clip.truth.labelled_frames()) {
    paths.push_back(clip.video ? own / faf::format("{:08}.jpg", frame) : clip.frames.paths[frame]);
    if (!clip.video || fs::exists(paths.back())) continue;
    io::throw_if_interrupted();
    clip.video->read(frame, image);
    io::write_file(paths.back(), io::encode_jpeg(image));
  }
  return paths;
}

}  // namespace faf::eval
