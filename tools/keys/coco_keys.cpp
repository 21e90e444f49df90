#include "tools/keys/coco_keys.h"

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "tools/io/box_exports.h"
#include "tools/io/wording.h"

namespace faf::keys {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using FrameOfImage = std::map<std::string, size_t>;  // By the image's id.

// Tools differ in a field's name, and CVAT puts its own among the attributes.
const json* field(const json& object, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (object.contains(name)) return &object[name];
    if (object.contains("attributes") && object["attributes"].contains(name))
      return &object["attributes"][name];
  }
  return nullptr;
}

// Unlike dump(), it does not recurse into whatever the file nests here.
std::string text_of(const json& value) {
  if (value.is_number()) return value.dump();
  return value.get<std::string>();
}

fs::path name_of(const json& image) {
  std::string name = image.value("file_name", "");
  std::ranges::replace(name, '\\', '/');
  return fs::path(name).stem();
}

// Empty unless each image has a number.
std::optional<FrameOfImage> numbered(const json& images, const auto& number_of) {
  FrameOfImage frames;
  for (const json& image : images) {
    const std::optional<size_t> number = number_of(image);
    if (!number) return std::nullopt;
    frames[text_of(image.at("id"))] = *number;
  }
  return frames;
}

std::optional<FrameOfImage> by_field(const json& images, std::initializer_list<const char*> names) {
  return numbered(images, [&](const json& image) {
    const json* const number = field(image, names);
    return number != nullptr ? io::parse_count(text_of(*number)) : std::nullopt;
  });
}

std::optional<FrameOfImage> by_place(const json& images, std::span<const fs::path> files) {
  std::map<fs::path, std::optional<size_t>> places;
  for (size_t place = 0; const fs::path& file : files) places[file.stem()] = place++;
  return numbered(images, [&](const json& image) { return places[name_of(image)]; });
}

std::optional<FrameOfImage> by_name(const json& images) {
  return numbered(images, [](const json& image) {
    const std::string name = name_of(image);
    return io::parse_count(name.substr(name.find_last_not_of("0123456789") + 1));
  });
}

std::set<size_t> numbers_in(const FrameOfImage& frames) {
  std::set<size_t> numbers;
  for (const auto& [id, number] : frames) numbers.insert(number);
  return numbers;
}

FrameOfImage frames_of(const json& images, std::span<const fs::path> files) {
  if (auto frames = by_field(images, {"frame_index"})) return *frames;
  if (auto frames = by_place(images, files)) return *frames;
  // These count from 0 or from 1, as each tool pleases.
  const std::optional<FrameOfImage> stated = by_field(images, {"frame_id", "frame"});
  FrameOfImage frames = (stated ? stated : by_name(images)).value_or(FrameOfImage());
  const std::set<size_t> numbers = numbers_in(frames);
  if (numbers.contains(0)) return frames;
  const std::string name = name_of(images[0]);
  const bool as_cvat_names = !stated && name.starts_with("frame_") && name.size() == 12;
  const bool from_one = !numbers.empty() && *numbers.rbegin() == numbers.size();
  if (as_cvat_names) {
    // From 1 without a gap, they may be CVAT's without its frame 0, or FFmpeg's.
    if (!from_one && !frames.empty()) return frames;
  } else if ((from_one && numbers.size() > 1) || (stated && images[0].contains("prev_image_id"))) {
    for (auto& [id, number] : frames) --number;
    return frames;
  }
  if (stated) return frames;
  throw io::bad_input(
      "it does not say which frame {} is; give each image a frame_index, counting from 0",
      io::excerpt(name));
}

std::string track_of(const json& annotation) {
  const json* const track = field(annotation, {"track_id", "instance_id"});
  if (track == nullptr)
    throw std::invalid_argument("an annotation has no track_id, which says whose box it is");
  return text_of(*track);
}

// On a track that was drawn in CVAT, our attribute `key` is false throughout, and says nothing.
std::set<std::string> tracks_with_given_boxes(const json& annotations) {
  std::set<std::string> tracks;
  for (const json& annotation : annotations) {
    if (const json* key = field(annotation, {"key"}); key != nullptr && *key != false)
      tracks.insert(track_of(annotation));
  }
  return tracks;
}

io::BoxRow row_of(const json& annotation, const FrameOfImage& frames, bool by_attribute) {
  const std::string image = text_of(annotation.at("image_id"));
  if (!frames.contains(image)) throw io::bad_input("it has no image {}", io::excerpt(image));
  const auto box = annotation.at("bbox").get<std::vector<double>>();
  if (box.size() != 4) throw io::bad_input("a bbox has {}", io::counted(box.size(), "number"));
  io::BoxRow row = {frames.at(image), {box[0], box[1], box[2], box[3]}};
  const json* const key =
      by_attribute ? field(annotation, {"key", "keyframe"}) : field(annotation, {"keyframe"});
  row.keyframe = key == nullptr || *key != false;
  if (const json* score = field(annotation, {"score"}))
    row.score = io::parse_score(text_of(*score));
  if (const json* status = field(annotation, {"status"}); status != nullptr && status->is_string())
    row.status = io::try_parse([&] { return io::parse_status(text_of(*status)); });
  if (const json* outside = field(annotation, {"outside"}); outside != nullptr && *outside == true)
    row.region = io::kAbsent;
  return row;
}

// CVAT writes a box on each frame where a track is visible, and nothing where it is not.
void mark_exits(io::BoxTable& table, const std::set<size_t>& frames) {
  const std::vector<io::BoxRow> rows = table.rows;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto next = frames.upper_bound(rows[i].frame);
    const bool stays = next == frames.end() || (i + 1 < rows.size() && rows[i + 1].frame == *next);
    const bool dense = !rows[i].keyframe || (i > 0 && !rows[i - 1].keyframe);
    if (dense && !stays) table.rows.push_back({*next, io::kAbsent});
  }
  std::ranges::sort(table.rows, {}, &io::BoxRow::frame);
}

std::vector<io::BoxTable> tables_of(const json& coco, std::span<const fs::path> files) {
  const json& images = coco.at("images");
  if (images.empty()) return {};
  std::set<std::string> videos;
  for (const json& image : images) {
    if (const json* video = field(image, {"video_id"})) videos.insert(text_of(*video));
  }
  if (videos.size() > 1) throw io::bad_input("it has {} videos; keep one", videos.size());
  const FrameOfImage frames = frames_of(images, files);
  std::map<std::string, std::string> labels;
  if (coco.contains("categories")) {
    for (const json& category : coco["categories"])
      labels[text_of(category.at("id"))] = category.value("name", "");
  }

  io::BoxTableBuilder tracks;
  tracks.numbering = io::BoxTable::Numbering::kFromZero;
  bool of_cvat = false;
  const std::set<std::string> given = tracks_with_given_boxes(coco.at("annotations"));
  for (const json& annotation : coco.at("annotations")) {
    const std::string track = track_of(annotation);
    tracks.add(row_of(annotation, frames, given.contains(track)), track,
               labels[text_of(annotation.at("category_id"))]);
    of_cvat |= field(annotation, {"keyframe"}) != nullptr;
  }
  if (coco.contains("info") && coco["info"].contains("gone")) {
    for (const json& key : coco["info"]["gone"])
      tracks.add({io::parse_frame_number(text_of(key.at("frame_index"))), io::kAbsent},
                 track_of(key));
  }
  std::vector<io::BoxTable> tables = tracks.finish();
  if (!of_cvat) return tables;
  const std::set<size_t> listed = numbers_in(frames);
  for (io::BoxTable& table : tables) mark_exits(table, listed);
  return tables;
}

}  // namespace

std::optional<std::vector<io::BoxTable>> parse_coco(std::span<const io::Line> lines,
                                                    std::span<const fs::path> images) {
  if (lines.empty() || !lines[0].text.starts_with('{')) return std::nullopt;
  std::string text;
  for (const io::Line& line : lines) text += line.text + '\n';
  if (text.find("\"image_id\"") == std::string::npos) return std::nullopt;
  try {
    return tables_of(json::parse(text), images);
  } catch (const json::exception& error) {
    const std::string_view cause = error.what();  // It starts with the library's own code.
    throw io::bad_input("it is not whole COCO JSON: {}", cause.substr(cause.find(' ') + 1, 200));
  }
}

}  // namespace faf::keys
