#include "tools/track/results.h"

#include <nlohmann/json.hpp>

#include "tools/io/box_text.h"
#include "tools/io/wording.h"

namespace faf::track {
namespace {

using io::to_text;

// Several targets stand side by side. Tabs keep their numbers from being read as one polygon.
std::string text_row(const Moment& /*moment*/, const Result& result, const std::string& /*label*/) {
  return (is_absent(result) ? "NaN,NaN,NaN,NaN" : to_text(result.box)) + '\t';
}

// To the microsecond, without an exponent or trailing zeros.
std::string time_text(double seconds) {
  std::string text = faf::format("{:.6f}", seconds);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string json_row(const Moment& moment, const Result& result, const std::string& label) {
  return faf::format(R"({{"frame":{},"target":{}{},"box":[{}],"score":{},"status":"{}"{}}}{})",
                     moment.frame, result.target,
                     label.empty() ? "" : R"(,"label":)" + nlohmann::json(label).dump(),
                     to_text(result.box), to_text(result.score), to_string(result.status),
                     moment.seconds ? R"(,"time":)" + time_text(*moment.seconds) : "", '\n');
}

std::string csv_row(const Moment& moment, const Result& result, const std::string& label) {
  return faf::format(
      "{},{},{},{},{},{}{}{}\n", moment.frame, result.target, label.empty() ? "" : csv_field(label),
      to_text(result.box), to_text(result.score), to_string(result.status),
      moment.has_time_column ? "," : "", moment.seconds ? time_text(*moment.seconds) : "");
}

// MOTChallenge counts frames and targets from 1.
std::string mot_row(const Moment& moment, const Result& result, const std::string& /*label*/) {
  if (result.status == Status::kLost) return "";
  return faf::format("{},{},{},{},-1,-1,-1\n", moment.frame + 1, result.target + 1,
                     to_text(result.box), to_text(result.score));
}

constexpr Format kFormats[] = {{"txt", ".txt", "", text_row},
                               {"jsonl", ".jsonl", "", json_row},
                               {"csv", ".csv", "frame,target,label,x,y,w,h,score,status", csv_row},
                               {"mot", ".mot.txt", "", mot_row},
                               {"cvat", ".xml", "", nullptr},
                               {"yolo", "", "", nullptr},
                               {"coco", "", "", nullptr}};

}  // namespace

std::string Format::header(bool timed) const {
  return columns.empty() ? "" : faf::format("{}{}\n", columns, timed ? ",time" : "");
}

std::string Format::rows(const Moment& moment, std::span<const Result> results,
                         const Labels& labels) const {
  std::string text;
  for (const Result& result : results) {
    if (!is_absent(result) || row == text_row)
      text += row(moment, result, labels.empty() ? "" : labels[result.target]);
  }
  if (text.ends_with('\t')) text.back() = '\n';
  return text;
}

std::vector<std::string> format_names(bool with_data_sets) {
  std::vector<std::string> names;
  for (const Format& format : kFormats) {
    if (with_data_sets || !format.is_data_set()) names.emplace_back(format.name);
  }
  return names;
}

const Format& format_named(std::string_view name) {
  const Format* const format = std::ranges::find(kFormats, name, &Format::name);
  if (format == std::end(kFormats)) throw io::bad_input("there is no format {}", io::excerpt(name));
  return *format;
}

std::string format_for(const std::string& chosen, const std::filesystem::path& out,
                       std::string_view usual) {
  if (!chosen.empty()) return chosen;
  const std::string extension = io::lower_case(out.extension());
  const Format* const format = std::ranges::find(kFormats, extension, &Format::extension);
  // MOT rows are in .txt files too.
  const bool tells = format != std::end(kFormats) && extension != ".txt" && !extension.empty();
  return std::string(tells ? format->name : usual);
}

std::string csv_field(std::string text) {
  const bool formula = io::trimmed(text).find_first_of("=+-@") == 0;
  io::replace_all(text, "\"", "\"\"");
  return (formula ? "\"'" : "\"") + text + '"';
}

void check_label(const std::string& label) {
  const auto replaced = nlohmann::json::error_handler_t::replace;
  const bool utf8 =
      nlohmann::json::parse(nlohmann::json(label).dump(-1, ' ', false, replaced)) == label;
  if (io::trimmed(label).empty() || io::one_line(label) != label || !utf8)
    throw io::bad_input("the label {} is not a line of UTF-8 text", io::excerpt(label));
}

}  // namespace faf::track
