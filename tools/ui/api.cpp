#include "tools/ui/api.h"

#include <nlohmann/json.hpp>

#include "tools/io/fields.h"
#include "tools/io/key_file_name.h"
#include "tools/io/wording.h"
#include "tools/keys/frame_window.h"
#include "tools/keys/review.h"
#include "tools/track/results.h"
#include "tools/ui/page_files.h"

namespace faf::ui {
namespace {

using nlohmann::json;

constexpr const char* kPending = "pending";

http::Response json_response(const json& content) {
  // A file's name need not be UTF-8.
  return {.type = "application/json",
          .body = content.dump(-1, ' ', false, json::error_handler_t::replace)};
}

http::Response jpeg_response(std::optional<std::string> jpeg) {
  if (!jpeg) return {.status = 204};
  return {.type = "image/jpeg", .body = std::move(*jpeg)};
}

http::Response not_found(const std::string& name) {
  return {.status = 404, .body = faf::format("there is no {}", io::excerpt(name))};
}

std::string parameter(const http::Request& request, const std::string& name) {
  const auto found = request.query.find(name);
  return found == request.query.end() ? "" : found->second;
}

size_t count_in(const std::string& text) {
  const std::optional<size_t> count = io::parse_count(text);
  if (!count) throw io::bad_input("{} is not a whole number from 0", io::excerpt(text));
  return *count;
}

Edit edit_in(const json& body) {
  Edit edit;
  if (!body.at("target").is_null()) edit.target = static_cast<int>(count_in(body["target"].dump()));
  if (body.contains("label")) edit.label = body["label"].get<std::string>();
  for (const json& frame : body.value("erase", json::array()))
    edit.erase.push_back(count_in(frame.dump()));
  for (const json& key : body.value("put", json::array())) {
    std::optional<Box>& box = edit.put[count_in(key.at("frame").dump())];
    if (const json& sides = key.at("box"); !sides.is_null())
      box = Box{sides.at(0), sides.at(1), sides.at(2), sides.at(3)};
  }
  return edit;
}

// Where the page should look after an edit.
json place_of(const std::optional<Edit>& edit) {
  if (!edit) return nullptr;
  json place = {{"target", *edit->target}, {"frame", nullptr}};
  if (!edit->erase.empty()) place["frame"] = edit->erase.front();
  if (!edit->put.empty()) place["frame"] = edit->put.begin()->first;
  return place;
}

const char* status_at(const Progress& progress, size_t place) {
  return place < progress.followed ? to_string(progress.results[place].status) : kPending;
}

// Frames in a row with one status.
void add_runs(const keys::Stretch& stretch, const Progress& progress, json& runs) {
  const size_t frames = progress.is_pending() ? progress.frames : progress.followed;
  for (size_t first = 0, end = 0; first < frames; first = end) {
    const std::string_view status = status_at(progress, first);
    while (end < frames && status_at(progress, end) == status) ++end;
    runs.push_back(
        {{"first", stretch.first + first}, {"end", stretch.first + end}, {"status", status}});
  }
}

void add_target(int number, const keys::Target& target, const Tracking::ProgressOf& progress_of,
                json& state) {
  json shown = {{"number", number},
                {"label", target.label},
                {"keys", json::array()},
                {"runs", json::array()},
                {"doubts", json::array()}};
  for (const auto& [frame, box] : target.keys)
    shown["keys"].push_back({{"frame", frame}, {"gone", !box}});
  for (const keys::Stretch& stretch : keys::stretches_of(target)) {
    const Progress& progress = progress_of(stretch);
    add_runs(stretch, progress, shown["runs"]);
    state["framesLeft"] = state["framesLeft"].get<size_t>() + progress.steps_left;
    if (progress.stage == Progress::Stage::kFailed) state["error"] = progress.error;
    if (progress.stage != Progress::Stage::kFilled) continue;
    for (const keys::Doubt& doubt : keys::doubts_in(stretch, progress.results))
      shown["doubts"].push_back(doubt.worst);
  }
  state["targets"].push_back(std::move(shown));
}

// Null where the target is absent.
json result_on(size_t frame, const keys::Target& target, const Tracking::ProgressOf& progress_of) {
  for (const keys::Stretch& stretch : keys::stretches_of(target)) {
    if (frame < stretch.first || frame >= stretch.end.value_or(SIZE_MAX)) continue;
    const Progress& progress = progress_of(stretch);
    const size_t place = frame - stretch.first;
    if (place >= progress.results.size())
      return progress.is_pending() ? json{{"status", kPending}} : json();
    const auto& [number, box, score, status] = progress.results[place];
    return {{"status", status_at(progress, place)},
            {"box", {box.x, box.y, box.w, box.h}},
            {"score", score}};
  }
  return nullptr;
}

}  // namespace

Api::Api(const track::Job& job, const track::Setup& setup, const std::filesystem::path& key_file)
    : name_(beside(job.input, "").filename()),
      footage_(job, std::min(keys::decoder_threads(setup.options), kMaxDefaultThreads)),
      document_(key_file.empty() ? beside(job.input, io::kKeyFileEnding) : key_file, footage_),
      tracking_(job, setup, footage_),
      exporter_(job, setup, tracking_, document_.file().parent_path() / (name_ + ".exports")) {
  follow_document();
}

std::optional<http::Response> Api::screen(const http::Request& request) {
  return gate_.screen(request);
}

http::Response Api::answer(const http::Request& request) {
  const std::string name = request.path.substr(gate_.root().size());
  try {
    return request.method == "POST" ? post(name, request.body) : get(name, request);
  } catch (const std::runtime_error& error) {
    return {.status = 500, .body = error.what()};
  } catch (const std::exception& error) {
    return {.status = 400, .body = error.what()};
  }
}

http::Response Api::get(const std::string& name, const http::Request& request) {
  if (name == "input") return input();
  if (name == "state") return state(parameter(request, "known"));
  if (name == "boxes") return boxes(frame_in(request));
  if (name == "picture") return jpeg_response(footage_.picture(frame_in(request)));
  if (name == "glimpse") return jpeg_response(footage_.glimpse(frame_in(request)));
  if (name == "export") return download();
  return page_file(name.empty() ? "index.html" : name).value_or(not_found(name));
}

http::Response Api::post(const std::string& name, const std::string& body) {
  const json content = json::parse(body);
  const std::scoped_lock lock(mutex_);
  follow_document();
  std::optional<Edit> changed;
  if (name == "edit") {
    changed = document_.apply(edit_in(content));
  } else if (name == "undo") {
    changed = document_.undo();
  } else if (name == "redo") {
    changed = document_.redo();
  } else if (name == "export") {
    exporter_.start(content.at("format"), document_.keys(), footage_.frames());
  } else {
    return not_found(name);
  }
  follow_document();
  return json_response(place_of(changed));
}

http::Response Api::input() const {
  return json_response({{"name", name_},
                        {"keyFile", key_file().string()},
                        {"frames", footage_.frames()},
                        {"width", footage_.size().width},
                        {"height", footage_.size().height},
                        {"rate", footage_.frames_per_second()},
                        {"glimpses", footage_.images().empty()},
                        {"formats", track::format_names()}});
}

http::Response Api::state(const std::string& known_version) {
  const std::scoped_lock lock(mutex_);
  follow_document();
  // It is read first, so that whatever changes meanwhile is sent again.
  const uint64_t now = version();
  if (known_version == std::to_string(now)) return json_response(nullptr);
  const Export latest = exporter_.latest();
  json state = {{"version", now},
                {"targets", json::array()},
                {"framesLeft", 0},
                {"canUndo", document_.can_undo()},
                {"canRedo", document_.can_redo()},
                {"export",
                 {{"stage", latest.stage},
                  {"path", latest.path.string()},
                  {"isFile", is_regular_file(latest.path)},
                  {"share", latest.share},
                  {"error", latest.error}}}};
  tracking_.inspect([&](const Tracking::ProgressOf& progress_of) {
    for (const auto& [number, target] : document_.keys())
      add_target(number, target, progress_of, state);
  });
  if (!file_error_.empty()) state["error"] = file_error_;
  return json_response(state);
}

http::Response Api::boxes(size_t frame) {
  const std::scoped_lock lock(mutex_);
  follow_document();
  json boxes = {{"version", version()}, {"frame", frame}, {"results", json::array()}};
  tracking_.inspect([&](const Tracking::ProgressOf& progress_of) {
    for (const auto& [number, target] : document_.keys()) {
      json result = result_on(frame, target, progress_of);
      if (result.is_null()) continue;
      result["target"] = number;
      boxes["results"].push_back(std::move(result));
    }
  });
  return json_response(boxes);
}

http::Response Api::download() const {
  const Export latest = exporter_.latest();
  if (latest.stage != "written") return not_found("export");
  return {.type = "application/octet-stream", .body = io::read_file(latest.path)};
}

size_t Api::frame_in(const http::Request& request) const {
  const size_t frame = count_in(parameter(request, "frame"));
  if (frame < footage_.frames()) return frame;
  throw io::bad_input("there is no frame {}: the last is {}", frame, footage_.frames() - 1);
}

void Api::follow_document() {
  std::string error;
  try {
    document_.reload_if_changed();
  } catch (const std::exception& failure) {
    error = failure.what();
  }
  if (std::exchange(file_error_, error) != error) ++file_errors_;
  if (std::exchange(followed_version_, document_.version()) != document_.version())
    tracking_.want(document_.keys());
}

// Each change of the document is one of the tracking too.
uint64_t Api::version() const { return tracking_.version() + exporter_.version() + file_errors_; }

}  // namespace faf::ui
