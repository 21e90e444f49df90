#include "tools/track/draw.h"

#include <stb/stb_easy_font.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/core/format.h"

namespace faf::track {
namespace {

constexpr int kCaptionHeight = 12;  // In the font's pixels.
constexpr Colour kStatusColours[] = {{40, 230, 80}, {255, 190, 0}, {255, 80, 80}};

int rounded(float value) { return static_cast<int>(std::lround(std::clamp(value, -1e6F, 1e6F))); }

// So that a caption reads the same at any size of frame.
int scale_of(const io::Image& image) {
  return std::max(1, (std::min(image.width, image.height) + 180) / 300);
}

void fill(io::Image& image, int left, int top, int right, int bottom, const Colour& colour) {
  for (int y = std::max(top, 0); y < std::min(bottom, image.height); ++y) {
    for (int x = std::max(left, 0); x < std::min(right, image.width); ++x)
      std::ranges::copy(colour, image.pixel(x, y));
  }
}

// Moved as little as it takes to lie inside the image.
void caption(io::Image& image, int left, int top, std::string text, const Colour& ground) {
  // The font has only ASCII. The later bytes of a UTF-8 character start with the bits 10.
  std::erase_if(text, [](unsigned char c) { return c >> 6U == 2; });
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  const int scale = scale_of(image);
  const int width = (stb_easy_font_width(text.data()) + 3) * scale;
  left = std::max(std::min(left, image.width - width), 0);
  top = std::max(std::min(top, image.height - kCaptionHeight * scale), 0);
  fill(image, left, top, left + width, top + kCaptionHeight * scale, ground);

  struct Corner {
    float x, y, z;
    uint8_t colour[4];
  };
  constexpr size_t kMostStrokes = 16;  // Of a character.
  std::vector<std::array<Corner, 4>> strokes(kMostStrokes * text.size());
  strokes.resize(stb_easy_font_print(2, 2, text.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof(strokes[0]))));
  for (const auto& corners : strokes) {
    fill(image, left + scale * rounded(corners[0].x), top + scale * rounded(corners[0].y),
         left + scale * rounded(corners[2].x), top + scale * rounded(corners[2].y), {0, 0, 0});
  }
}

}  // namespace

void outline(io::Image& image, const Box& box, const Colour& colour, int thickness) {
  const int left = rounded(box.x);
  const int top = rounded(box.y);
  const int right = rounded(box.x + box.w);
  const int bottom = rounded(box.y + box.h);
  // A box over the border, or around the whole frame, still shows.
  fill(image, left, top, right, top + thickness, colour);
  fill(image, left, bottom - thickness, right, bottom, colour);
  fill(image, left, top, left + thickness, bottom, colour);
  fill(image, right - thickness, top, right, bottom, colour);
}

void draw_results(io::Image& image, size_t frame, std::span<const Result> results,
                  const Labels& labels) {
  const int scale = scale_of(image);
  for (const Result& result : results) {
    if (is_absent(result)) continue;
    const Colour& colour = kStatusColours[static_cast<int>(result.status)];
    outline(image, result.box, colour, scale + 1);
    std::string text = results.size() > 1 ? std::to_string(result.target) : "";
    if (!labels.empty()) text = labels[result.target];
    if (!std::isnan(result.score))
      text += faf::format("{}{} {:.2f}", text.empty() ? "" : " ", to_string(result.status),
                          result.score);
    if (!text.empty())
      caption(image, rounded(result.box.x), rounded(result.box.y) - kCaptionHeight * scale, text,
              colour);
  }
  caption(image, 0, image.height, faf::format("frame {}", frame), {255, 255, 255});
}

}  // namespace faf::track
