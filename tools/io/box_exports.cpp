#include "tools/io/box_exports.h"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "tools/io/wording.h"

namespace faf::io {
namespace {

using Fields = std::vector<std::string>;

bool mentions(std::span<const Line> lines, std::string_view word) {
  return std::ranges::any_of(
      lines, [&](const Line& line) { return line.text.find(word) != std::string::npos; });
}

std::invalid_argument foreign(std::string_view kind) {
  return bad_input("it is {}, not a box file with rows of x,y,w,h in pixels", kind);
}

void read_json_lines(std::span<const Line> lines, BoxTableBuilder& tables) {
  if (!try_parse([&] { return parse_json_row(lines[0].text); }))
    throw foreign(mentions(lines, "\"category_id\"") ? "COCO JSON" : "another tool's JSON");
  for_each_line(lines, [&](const Line& line) {
    JsonRow json = parse_json_row(line.text);
    tables.add(std::move(json.row), json.target, json.label);
  });
}

std::string_view custom_attribute(const pugi::xml_node& box, const char* name) {
  return box.find_child_by_attribute("attribute", "name", name).child_value();
}

// On a track that was drawn in CVAT, our attribute `key` is false throughout, and says nothing.
bool has_given_box(const pugi::xml_node& track) {
  const auto boxes = track.children("box");
  return std::any_of(boxes.begin(), boxes.end(), [](const pugi::xml_node& box) {
    return custom_attribute(box, "key") == "true" && !box.attribute("outside").as_bool();
  });
}

BoxRow cvat_row(const pugi::xml_node& box, bool by_attribute) {
  const auto value = [&](const char* name) { return box.attribute(name).value(); };
  const auto custom = [&](const char* name) { return custom_attribute(box, name); };
  BoxRow row = {parse_frame_number(value("frame")), kAbsent};
  row.keyframe =
      box.attribute("keyframe").as_bool(true) && !(by_attribute && custom("key") == "false");
  if (!custom("status").empty())
    row.status = try_parse([&] { return parse_status(custom("status")); });
  row.score = parse_score(custom("score"));
  if (box.attribute("outside").as_bool()) return row;
  const Region ends = parse_region(Fields{value("xtl"), value("ytl"), value("xbr"), value("ybr")});
  row.region = {ends.x, ends.y, ends.w - ends.x, ends.h - ends.y};
  return row;
}

void read_cvat(std::span<const Line> lines, BoxTableBuilder& tables) {
  if (mentions(lines, "<bndbox>")) throw foreign("Pascal VOC XML");
  if (!mentions(lines, "<annotations")) throw foreign("another tool's XML");
  std::string text;
  for (const Line& line : lines) text.append(line.text).append("\n");
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer_inplace(
      text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed)
    throw bad_input("its XML is cut short or damaged ({})", lower_case(parsed.description()));
  for (const pugi::xml_node& track : document.child("annotations").children("track")) {
    // Each task of a project counts its own frames and tracks.
    if (track.attribute("task_id").as_int() !=
        document.child("annotations").child("track").attribute("task_id").as_int())
      throw std::invalid_argument("it has several CVAT tasks; export the task of this video");
    const bool by_attribute = has_given_box(track);
    std::optional<size_t> last_seen;
    for (const pugi::xml_node& box : track.children("box")) {
      BoxRow row = cvat_row(box, by_attribute);
      // CVAT would interpolate between these, but the tracker gave no such boxes.
      if (last_seen && row.frame > *last_seen + 1) tables.omits_lost_frames = false;
      last_seen = row.region.has_area() ? std::optional(row.frame) : std::nullopt;
      tables.add(std::move(row), track.attribute("id").value(), track.attribute("label").value());
    }
  }
  if (tables.empty()) throw foreign("a CVAT file without tracks of boxes");
}

// Results have ten fields, and ground truth nine. A frame and a polygon has as many.
bool is_mot_row(const Fields& fields) {
  if (fields.size() < 9 || fields.size() > 10 || !parse_count(fields[0]) ||
      !parse_number(fields[1]))
    return false;
  if (parse_number(fields.back()) == -1) return true;
  return parse_score(fields[6]) && (fields.size() == 10 || parse_score(fields[8]));
}

void read_mot(std::span<const Line> lines, BoxTableBuilder& tables) {
  for_each_line(lines, [&](const Line& line) {
    if (holds_no_cells(line.text) || line.text.starts_with('#')) return;
    const Fields fields = split_fields(line.text);
    if (!is_mot_row(fields) || parse_count(fields[0]) == 0)
      throw bad_input("{} is not a MOTChallenge row, with a frame from 1", excerpt(line.text));
    BoxRow row = {parse_frame_number(fields[0]) - 1, parse_region(std::span(fields).subspan(2, 4))};
    row.score = parse_score(fields[6]);
    tables.add(std::move(row), fields[1]);
  });
}

// A class, a box in fractions, and perhaps a confidence.
bool is_yolo_row(const Fields& fields) {
  if (fields.size() < 5 || fields.size() > 6 || !parse_count(fields[0])) return false;
  const auto box = try_parse([&] { return parse_region(std::span(fields).subspan(1, 4)); });
  return box && box->is_in_fractions();
}

// Neither a box nor a polygon.
bool has_unnamed_columns(const Fields& fields) {
  return fields.size() > 4 && fields.size() != 8 &&
         std::ranges::all_of(fields,
                             [](const std::string& it) { return parse_number(it).has_value(); });
}

}  // namespace

Status parse_status(std::string_view word) {
  for (const Status status : {Status::kTracked, Status::kUncertain, Status::kLost}) {
    if (word == to_string(status)) return status;
  }
  throw bad_input("{} is not tracked, uncertain or lost", excerpt(word));
}

std::optional<float> parse_score(std::string_view text) {
  const double score = parse_number(text).value_or(-1);
  return score >= 0 && score <= 1 ? std::optional(static_cast<float>(score)) : std::nullopt;
}

JsonRow parse_json_row(const std::string& text) {
  try {
    nlohmann::json json = nlohmann::json::parse(text);
    const auto box = json.at("box").get<std::vector<double>>();
    if (box.size() == 4 && json.at("frame").is_number_unsigned()) {
      const auto word = [&](const char* key) {
        const nlohmann::json& value = json[key];
        return value.is_string() ? value.get<std::string>() : value.is_number() ? value.dump() : "";
      };
      BoxRow row = {json["frame"].get<size_t>(), {box[0], box[1], box[2], box[3]}};
      if (json.contains("status")) row.status = parse_status(json["status"].get<std::string>());
      row.score = parse_score(word("score"));
      return {std::move(row), word("target"), word("label")};
    }
  } catch (const nlohmann::json::exception&) {
    // Its message would only name a type.
  }
  throw bad_input("{} is not JSON with a frame and a box", excerpt(text));
}

std::optional<std::vector<BoxTable>> parse_export(std::span<const Line> lines) {
  while (!lines.empty() && holds_no_cells(lines[0].text)) lines = lines.subspan(1);
  if (lines.empty()) return std::nullopt;
  const std::string& first = lines[0].text;
  const Fields fields = try_parse([&] { return split_fields(first); }).value_or(Fields());
  if (is_yolo_row(fields)) throw foreign("a YOLO label file, in fractions of the frame");
  BoxTableBuilder tables;
  tables.numbering = BoxTable::Numbering::kFromZero;
  if (first.starts_with('{') || first.starts_with("[{") || first.starts_with("[[") ||
      first == "[") {
    read_json_lines(lines, tables);
  } else if (first.starts_with('<')) {
    tables.omits_lost_frames = true;
    read_cvat(lines, tables);
  } else if (is_mot_row(fields)) {
    tables.omits_lost_frames = tables.targets_from_one = true;
    read_mot(lines, tables);
  } else if (has_unnamed_columns(fields)) {
    throw bad_input("its rows have {} numbers; name them in a header, such as frame,target,x,y,w,h",
                    fields.size());
  } else {
    return std::nullopt;
  }
  return tables.finish();
}

}  // namespace faf::io
