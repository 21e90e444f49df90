#include "tools/io/box_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <vector>

namespace faf::io {
namespace {

// Empty if anything but numbers is found. Two commas in a row are a missing number, and commas
// between only some of the numbers may be decimal commas.
std::vector<float> parse_numbers(std::string_view text) {
  const auto skip_blanks = [&] {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r"), text.size()));
  };
  std::vector<float> numbers;
  size_t commas = 0;
  for (skip_blanks(); !text.empty(); skip_blanks()) {
    const std::string_view word = text.substr(0, text.find_first_of(", \t\r"));
    const auto [end, error] = std::from_chars(word.begin(), word.end(), numbers.emplace_back());
    if (error != std::errc() || end != word.end()) return {};
    text.remove_prefix(word.size());
    skip_blanks();
    if (text.starts_with(',')) {
      text.remove_prefix(1);
      ++commas;
    }
  }
  return commas == 0 || commas + 1 >= numbers.size() ? numbers : std::vector<float>();
}

Box equal_area_box(const std::vector<float>& p) {
  const auto [left, right] = std::minmax({p[0], p[2], p[4], p[6]});
  const auto [top, bottom] = std::minmax({p[1], p[3], p[5], p[7]});
  const float area = std::hypot(p[2] - p[0], p[3] - p[1]) * std::hypot(p[4] - p[2], p[5] - p[3]);
  const float shrink = std::sqrt(area / ((right - left) * (bottom - top)));
  // The corners are pixel centres, hence the extra pixel.
  const float w = shrink * (right - left) + 1;
  const float h = shrink * (bottom - top) + 1;
  return {(p[0] + p[2] + p[4] + p[6]) / 4 - (w - 1) / 2,
          (p[1] + p[3] + p[5] + p[7]) / 4 - (h - 1) / 2, w, h};
}

}  // namespace

Box parse_box(std::string_view text) {
  const std::vector<float> numbers = parse_numbers(text);
  if (numbers.size() == 4) return {numbers[0], numbers[1], numbers[2], numbers[3]};
  if (numbers.size() == 8) return equal_area_box(numbers);
  throw std::invalid_argument("the box '" + std::string(text.substr(0, 80)) +
                              "' is not four numbers x,y,w,h");
}

std::string to_text(float value) {
  char digits[64];  // Enough for any float without an exponent.
  return {digits, std::to_chars(digits, std::end(digits), value, std::chars_format::fixed).ptr};
}

std::string to_text(const Box& box) {
  return to_text(box.x) + ',' + to_text(box.y) + ',' + to_text(box.w) + ',' + to_text(box.h);
}

}  // namespace faf::io
