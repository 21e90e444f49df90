#include "tools/io/box_columns.h"

#include <algorithm>
#include <cctype>
#include <regex>
#include <stdexcept>

#include "tools/io/text.h"

namespace faf::io {
namespace {

using Axis = BoxColumns::Axis;
using Fields = std::vector<std::string>;
using Names = std::initializer_list<std::string_view>;

// std::regex recurses for each character.
constexpr size_t kLongestName = 64;

bool is_among(std::string_view name, Names names) { return std::ranges::count(names, name) > 0; }

// Of the axis "x" or "y". Its letter may stand before or after a word: "xmin", "minx".
std::optional<Axis> find_axis(const Fields& names, const std::string& letter, Names low_edge,
                              Names high_edge, Names length) {
  const auto column = [&](Names alone, Names words) -> size_t {
    const auto fits = [&](std::string_view name) {
      return is_among(name, alone) ||
             (name.starts_with(letter) && is_among(name.substr(1), words)) ||
             (name.ends_with(letter) && is_among(name.substr(0, name.size() - 1), words));
    };
    return std::ranges::find_if(names, fits) - names.begin();
  };
  const bool from_zero = column({}, {"0"}) < names.size();
  const size_t start = column(
      low_edge, {"", from_zero ? "0" : "1", "min", "start", "left", "top", "tl", "topleft", "ul"});
  const size_t end = column(high_edge, {from_zero ? "1" : "2", "max", "end", "right", "bottom",
                                        "br", "bottomright", "lr"});
  const size_t centre = column({}, {"c", "center", "centre", "mid"});
  const size_t size = column(length, {});
  // Both ends come first, as a width beside them is the image's.
  for (const Axis axis :
       {Axis{start, end, Axis::Form::kBothEnds}, Axis{start, size, Axis::Form::kStartAndSize},
        Axis{centre, size, Axis::Form::kCentreAndSize}}) {
    if (std::max(axis.first, axis.second) < names.size()) return axis;
  }
  return std::nullopt;
}

void to_start_and_size(const Axis& axis, double& first, double& second) {
  if (axis.form == Axis::Form::kBothEnds) second -= first;
  if (axis.form == Axis::Form::kCentreAndSize) first -= second / 2;
}

}  // namespace

std::string plain_name(const std::string& heading) {
  std::string name = lower_case(heading.substr(0, heading.find_first_of("([")));
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  for (const std::string_view prefix : {"bbox", "box", "bb", "gt"}) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return name;
}

bool names_frame(const std::string& name) {
  static const std::regex frame(
      "(start|starting|first|begin|init|initial|key|video|at|from|on)?(frames?|frm)"
      "(id|idx|index|n|no|nr|num|number|start)?|fid|first|(start|image|img)(idx|index|no|num|"
      "number)");
  return name.size() < kLongestName && std::regex_match(name, frame);
}

bool names_time(const std::string& name) {
  static const std::regex time(
      ".*time.*|(start|begin|from|offset|onset|seek|at|t|ts|pts)?(s|secs?|seconds?|ms|msec|millis|"
      "start|at|offset)?");
  return !name.empty() && name.size() < kLongestName && std::regex_match(name, time);
}

std::optional<BoxColumns> BoxColumns::of(Fields headings) {
  std::ranges::transform(headings, headings.begin(), plain_name);
  const auto across = find_axis(headings, "x", {"left"}, {"right"}, {"w", "width"});
  const auto down = find_axis(headings, "y", {"top"}, {"bottom"}, {"h", "height"});
  if (!across || !down || std::ranges::count(headings, "x3") > 0) return std::nullopt;
  return BoxColumns{*across, *down, headings.size()};
}

Region BoxColumns::read(Fields row) const {
  if (row.size() > columns) throw std::invalid_argument("it has more fields than the header");
  row.resize(columns);
  Fields picked = {row[across.first], row[down.first], row[across.second], row[down.second]};
  if (std::ranges::count(picked, "") == 4) picked = {"NaN"};
  Region region = parse_region(picked);
  to_start_and_size(across, region.x, region.w);
  to_start_and_size(down, region.y, region.h);
  return region;
}

}  // namespace faf::io
