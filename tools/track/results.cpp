#include "tools/track/results.h"

#include <nlohmann/json.hpp>

#include "tools/io/box_text.h"
#include "tools/io/text.h"
#include "tools/track/cvat.h"

namespace faf::track {
namespace {

using io::to_text;
using std::to_string;

// Several targets stand side by side. Tabs keep their numbers from being read as one polygon.
class Text final : public ResultFormat {
  std::string rows(const io::Frame& /*frame*/, std::span<const Result> results) override {
    std::string row;
    for (const Result& result : results) row += to_text(result.box) + '\t';
    row.back() = '\n';
    return row;
  }
};

class JsonLines final : public ResultFormat {
 public:
  explicit JsonLines(std::vector<std::string> labels) : members_(std::move(labels)) {
    for (std::string& label : members_) label = R"(,"label":)" + nlohmann::json(label).dump();
  }

  std::string rows(const io::Frame& frame, std::span<const Result> results) override {
    std::string text;
    for (const Result& result : results) {
      text += R"({"frame":)" + to_string(frame.number) + R"(,"target":)" +
              to_string(result.target) + (members_.empty() ? "" : members_[result.target]) +
              R"(,"box":[)" + to_text(result.box) + R"(],"score":)" + to_text(result.score) +
              R"(,"status":")" + to_string(result.status) + "\"}\n";
    }
    return text;
  }

 private:
  std::vector<std::string> members_;
};

class Csv final : public ResultFormat {
 public:
  explicit Csv(std::vector<std::string> labels) : fields_(std::move(labels)) {
    for (std::string& label : fields_) label = io::csv_field(label);
  }

  std::string header() const override { return "frame,target,label,x,y,w,h,score,status\n"; }

  std::string rows(const io::Frame& frame, std::span<const Result> results) override {
    std::string text;
    for (const Result& result : results) {
      text += to_string(frame.number) + ',' + to_string(result.target) + ',' +
              (fields_.empty() ? "" : fields_[result.target]) + ',' + to_text(result.box) + ',' +
              to_text(result.score) + ',' + to_string(result.status) + '\n';
    }
    return text;
  }

 private:
  std::vector<std::string> fields_;
};

// MOTChallenge counts frames and targets from 1.
class Mot final : public ResultFormat {
  std::string rows(const io::Frame& frame, std::span<const Result> results) override {
    std::string text;
    for (const Result& result : results) {
      if (result.status == Status::kLost) continue;
      text += to_string(frame.number + 1) + ',' + to_string(result.target + 1) + ',' +
              to_text(result.box) + ',' + to_text(result.score) + ",-1,-1,-1\n";
    }
    return text;
  }
};

template <class Kind>
std::unique_ptr<ResultFormat> make([[maybe_unused]] std::vector<std::string> labels) {
  if constexpr (std::is_default_constructible_v<Kind>) {
    return std::make_unique<Kind>();
  } else {
    return std::make_unique<Kind>(std::move(labels));
  }
}

constexpr Format kFormats[] = {{"txt", ".txt", true, make<Text>},
                               {"jsonl", ".jsonl", true, make<JsonLines>},
                               {"csv", ".csv", true, make<Csv>},
                               {"mot", ".mot.txt", true, make<Mot>},
                               {"cvat", ".xml", false, make_cvat_format}};

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const Format& format : kFormats) names.emplace_back(format.name);
  return names;
}

const Format& format_named(std::string_view name) {
  const Format* const format = std::ranges::find(kFormats, name, &Format::name);
  if (format == std::end(kFormats))
    throw std::invalid_argument("there is no format " + io::excerpt(name));
  return *format;
}

void check_label(const std::string& label) {
  const auto replaced = nlohmann::json::error_handler_t::replace;
  const bool utf8 =
      nlohmann::json::parse(nlohmann::json(label).dump(-1, ' ', false, replaced)) == label;
  if (io::trimmed(label).empty() || io::one_line(label) != label || !utf8)
    throw std::invalid_argument("the label " + io::excerpt(label) + " is not a line of UTF-8 text");
}

}  // namespace faf::track
