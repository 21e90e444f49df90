#include "tools/io/box_columns.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "tools/io/text.h"

namespace faf::io {
namespace {

using Axis = BoxColumns::Axis;
using Fields = std::vector<std::string>;
using Names = std::initializer_list<std::string_view>;

std::optional<Axis> find_axis(const Fields& names, Names start, Names end, Names size,
                              Names centre) {
  const auto column = [&](Names wanted) -> size_t {
    return std::ranges::find_first_of(names, wanted) - names.begin();
  };
  // Both ends come first, as a width beside them is the image's.
  for (const Axis axis : {Axis{column(start), column(end), Axis::Form::kBothEnds},
                          Axis{column(start), column(size), Axis::Form::kStartAndSize},
                          Axis{column(centre), column(size), Axis::Form::kCentreAndSize}}) {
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

std::optional<BoxColumns> BoxColumns::of(Fields headings) {
  std::ranges::transform(headings, headings.begin(), plain_name);
  const auto across =
      find_axis(headings, {"x", "left", "xmin", "x1", "xtl"}, {"right", "xmax", "x2", "xbr"},
                {"w", "width"}, {"cx", "xc", "xcenter", "centerx", "centrex"});
  const auto down =
      find_axis(headings, {"y", "top", "ymin", "y1", "ytl"}, {"bottom", "ymax", "y2", "ybr"},
                {"h", "height"}, {"cy", "yc", "ycenter", "centery", "centrey"});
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
