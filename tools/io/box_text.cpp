#include "tools/io/box_text.h"

#include "tools/io/wording.h"

namespace faf::io {
namespace {

std::invalid_argument not_a_box(std::span<const std::string> fields) {
  std::string text;
  for (const std::string& field : fields) text += (&field == fields.data() ? "" : ",") + field;
  return bad_input("the box {} is not four numbers x,y,w,h", excerpt(text));
}

Region from_polygon(std::vector<double> p) {
  Extent across;
  Extent down;
  double sum_x = 0;
  double sum_y = 0;
  for (size_t i = 0; i < p.size(); i += 2) {
    across.take(p[i]);
    down.take(p[i + 1]);
    sum_x += p[i];
    sum_y += p[i + 1];
  }
  const double area = std::hypot(p[2] - p[0], p[3] - p[1]) * std::hypot(p[4] - p[2], p[5] - p[3]);
  const double shrink = std::sqrt(area / (across.length() * down.length()));
  // The corners are pixel centres, hence the extra pixel.
  const double w = shrink * across.length();
  const double h = shrink * down.length();
  return {sum_x / 4 - w / 2, sum_y / 4 - h / 2, w + 1, h + 1, std::move(p)};
}

// x, y, w, h of a patch, then the lengths of its runs of zeros and ones, row after row.
Region from_mask(const std::vector<double>& numbers) {
  const double width = numbers[2];
  Extent across;
  Extent down;
  double at = 0;
  for (size_t i = 4; i < numbers.size(); at += numbers[i++]) {
    if (i % 2 == 0 || numbers[i] < 1) continue;
    const double last = at + numbers[i] - 1;
    const bool wraps = std::floor(last / width) > std::floor(at / width);
    across.take(wraps ? 0 : std::fmod(at, width));
    across.take(wraps ? width - 1 : std::fmod(last, width));
    down.take(std::floor(at / width));
    down.take(std::floor(last / width));
  }
  if (!(across.length() >= 0)) return {0, 0, 0, 0};
  return {numbers[0] + across.low, numbers[1] + down.low, across.pixels(), down.pixels()};
}

// Spreadsheets, R and pandas each have their word for a missing number.
std::optional<double> number_or_missing(std::string_view field) {
  if (const std::optional<double> number = parse_number(field)) return number;
  constexpr std::string_view kMissing[] = {"na", "n/a", "#n/a", "none", "null"};
  if (std::ranges::count(kMissing, lower_case(std::string(field))) > 0) return NAN;
  return std::nullopt;
}

}  // namespace

bool Region::has_area() const { return w > 0 && h > 0 && std::isfinite(x + y + w + h); }

bool Region::is_in_fractions() const {
  const auto is_small = [](double value) { return std::abs(value) <= 1; };
  return has_area() &&
         std::ranges::all_of(corners.empty() ? std::vector{x, y, w, h} : corners, is_small);
}

void Region::require_pixels() const {
  if (!is_in_fractions()) return;
  throw bad_input(
      "the box {:g},{:g},{:g},{:g} seems to be in fractions of the frame; give it in pixels", x, y,
      w, h);
}

Box Region::box() const {
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(w),
          static_cast<float>(h)};
}

Region parse_region(std::span<const std::string> fields) {
  const bool mask = fields.size() >= 4 && fields[0].starts_with('m');
  std::vector<double> numbers;
  for (const std::string& field : fields) {
    const auto number = number_or_missing(field.substr(mask && numbers.empty() ? 1 : 0));
    if (!number) throw not_a_box(fields);
    numbers.push_back(*number);
  }
  if (mask) return from_mask(numbers);
  if (numbers.size() == 4) return {numbers[0], numbers[1], numbers[2], numbers[3]};
  if (numbers.size() == 8) return from_polygon(std::move(numbers));
  if (numbers.size() == 1 && !(numbers[0] > 0)) return {NAN, NAN, NAN, NAN};
  throw not_a_box(fields);
}

Region parse_region(std::string_view text) {
  return parse_region(split_fields(without_brackets(text)));
}

Box parse_box(std::string_view text) {
  const Region region = parse_region(text);
  // The tracker would refuse an upright one, but this has gained a pixel.
  if (!region.corners.empty()) region.require_pixels();
  return region.box();
}

std::string to_text(const Box& box) {
  return to_text(box.x) + ',' + to_text(box.y) + ',' + to_text(box.w) + ',' + to_text(box.h);
}

}  // namespace faf::io
