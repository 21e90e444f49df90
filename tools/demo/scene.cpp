#include "tools/demo/scene.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/rules/box.h"
#include "kernels/rules/random.h"

namespace faf::demo {
namespace {

using Colour = std::array<float, 3>;
using ops::Vec2;

constexpr Colour kPlainBalls[] = {{245, 130, 30}, {170, 70, 190}};

Colour mix(const Colour& a, const Colour& b, float share) {
  const float t = std::clamp(share, 0.0F, 1.0F);
  return {std::lerp(a[0], b[0], t), std::lerp(a[1], b[1], t), std::lerp(a[2], b[2], t)};
}

// Smooth noise in [0, 1).
float noise(Vec2 at) {
  const Vec2 cell = {std::floor(at.x), std::floor(at.y)};
  const auto corner = [&](int dx, int dy) {
    const int64_t key =
        (static_cast<int64_t>(cell.x) + dx) * 7919 + (static_cast<int64_t>(cell.y) + dy) * 104729;
    return ops::Random{static_cast<uint64_t>(key)}.uniform();
  };
  const Vec2 t = at - cell;
  const float upper = corner(0, 0) * (1 - t.x) + corner(1, 0) * t.x;
  const float lower = corner(0, 1) * (1 - t.x) + corner(1, 1) * t.x;
  return upper * (1 - t.y) + lower * t.y;
}

// `at` counts image heights.
Colour landscape(Vec2 at) {
  const float rough = 0.6F * noise(at * 9) + 0.4F * noise(at * 37);
  const float ridge = 0.3F + 0.3F * noise({at.x * 3, 0});
  if (at.y < ridge) return mix({105, 160, 225}, {240, 243, 248}, 2.2F * rough - 0.9F);
  return mix({35, 75, 35}, {160, 165, 90}, 1.5F * rough - 0.25F);
}

Colour beach_ball(Vec2 at, float turn) {
  constexpr Colour kPanels[] = {{220, 35, 35}, {250, 250, 245}, {30, 70, 200}, {250, 205, 30}};
  const float angle = std::atan2(at.y, at.x) / ops::Random::kTurn + 1 + turn;
  return length(at) < 0.2F ? Colour{25, 25, 25} : kPanels[static_cast<int>(angle * 8) % 4];
}

// `surface` gives the colour at a point of the unit disc.
template <class Surface>
void draw_ball(const Box& box, Vec2 pixel, const Surface& surface, Colour& colour) {
  const Vec2 at = {2 * (pixel.x - box.x) / box.w - 1, 2 * (pixel.y - box.y) / box.h - 1};
  const float cover = (1 - length(at)) * box.w / 2 + 0.5F;
  if (cover > 0)
    colour = mix(colour, mix(surface(at), {0, 0, 0}, 0.3F * length(at + Vec2{0.4F, 0.4F})), cover);
}

Box place(const Scene& scene, Vec2 centre, Vec2 size) {
  const auto height = static_cast<float>(scene.height);
  const ops::Box box = ops::Box::around(
      {centre.x * static_cast<float>(scene.width), centre.y * height}, size * height);
  return {box.x, box.y, box.w, box.h};
}

}  // namespace

Box Scene::truth(int frame) const {
  const float t = static_cast<float>(frame) / 30;
  const float size = 0.19F + 0.06F * std::sin(1.7F * t);
  const float squash = 1 + 0.15F * std::sin(3.1F * t);
  return place(*this, {0.5F - 0.33F * std::cos(1.1F * t), 0.5F + 0.24F * std::sin(2.3F * t)},
               {size * squash, size / squash});
}

Box Scene::bystander(int frame, int which) const {
  const float t = static_cast<float>(frame) / 30 + 2.5F * static_cast<float>(which);
  return place(*this, {0.55F + 0.3F * std::cos(0.8F * t), 0.55F + 0.25F * std::cos(1.3F * t)},
               {0.16F, 0.16F});
}

io::Image Scene::render(int frame) const {
  io::Image image;
  image.resize(width, height);
  const auto time = static_cast<float>(frame);
  const Box balls[] = {bystander(frame, 0), bystander(frame, 1), truth(frame)};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const Vec2 pixel = {static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F};
      Colour colour = landscape(pixel * (1 / static_cast<float>(height)) + Vec2{0.003F * time, 0});
      for (int ball = 0; ball < 3; ++ball) {
        const auto surface = [&](Vec2 at) {
          return ball < 2 ? kPlainBalls[ball] : beach_ball(at, 0.004F * time);
        };
        draw_ball(balls[ball], pixel, surface, colour);
      }
      std::ranges::transform(colour, image.pixel(x, y),
                             [](float level) { return static_cast<uint8_t>(level); });
    }
  }
  return image;
}

float overlap(const Box& a, const Box& b) {
  return ops::overlap({a.x, a.y, a.w, a.h}, {b.x, b.y, b.w, b.h});
}

}  // namespace faf::demo
